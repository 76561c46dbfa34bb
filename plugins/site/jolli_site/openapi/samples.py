"""A request as a program in each language."""

import json
import re
from shlex import quote
from typing import Any

from jolli_site.openapi.request import Request

FILE = "upload.bin"


def curl(request: Request) -> str:
    method = {"GET": "", "HEAD": "--head "}.get(request.method, f"-X {request.method} ")
    lines = [f"curl {method}{quote(request.url)}"]
    lines += [f"-H {quote(f'{name}: {value}' if value else f'{name};')}" for name, value in request.headers.items()]
    for name, value in request.form:
        lines.append(f"-F {quote(f'{name}=@{FILE}')}" if value is None else f"--form-string {quote(f'{name}={value}')}")
    if (body := _body(request)) is not None:
        lines.append(f"--data-raw {quote(body)}")
    return " \\\n  ".join(lines)


def javascript(request: Request, *, typed: bool = False) -> str:
    lines, options = [], [f"method: {literal(request.method)}"]
    if request.headers:
        options.append(f"headers: {literal(request.headers, '  ')}")
    if request.form:
        lines.append("const form = new FormData();")
        for name, value in request.form:
            given = f'new Blob(["file contents"]), "{FILE}"' if value is None else literal(value)
            lines.append(f"form.append({literal(name)}, {given});")
        lines.append("")
        options.append("body: form")
    elif request.json is not None:
        options.append(f"body: JSON.stringify({literal(request.json, '  ')})")
    elif request.text is not None:
        options.append(f"body: {literal(request.text)}")
    lines.append(f"const response{': Response' * typed} = await fetch({literal(request.url)}, {{")
    lines += [*(f"  {option}," for option in options), "});"]
    lines += [f"const body{': string' * typed} = await response.text();", "console.log(response.status, body);"]
    return "\n".join(lines)


def python(request: Request) -> str:
    arguments = [literal(request.method), literal(request.url)]
    if request.headers:
        arguments.append(f"headers={literal(request.headers, '    ')}")
    if request.form:
        parts = [
            f"        {literal(name)}: " + (f'open("{FILE}", "rb")' if value is None else f"(None, {literal(value)})")
            for name, value in request.form
        ]
        arguments.append("files={\n" + ",\n".join(parts) + ",\n    }")
    elif request.json is not None:
        words = {"true": "True", "false": "False", "null": "None"}
        source = literal(request.json, "    ", 4)
        arguments.append("json=" + re.sub(r'"(?:[^"\\]|\\.)*"|\w+', lambda word: words.get(word[0], word[0]), source))
    elif request.text is not None:
        arguments.append(f"data={literal(request.text)}.encode()")
    call = "".join(f"    {argument},\n" for argument in arguments)
    return f"import requests\n\nresponse = requests.request(\n{call})\nprint(response.status_code, response.text)"


def go(request: Request) -> str:
    imports, lines, reader = ["fmt", "io", "net/http"], [], "nil"
    headers = {name: literal(value) for name, value in request.headers.items()}
    if request.form:
        imports += ["bytes", "mime/multipart"]
        lines += ["body := &bytes.Buffer{}", "form := multipart.NewWriter(body)"]
        for name, value in request.form:
            create = f'if file, err := form.CreateFormFile({literal(name)}, "{FILE}"); err == nil {{'
            upload = [create, '\tio.WriteString(file, "file contents")', "}"]
            lines += upload if value is None else [f"form.WriteField({literal(name)}, {literal(value)})"]
        lines.append("form.Close()")
        reader, headers["Content-Type"] = "body", "form.FormDataContentType()"
    elif (body := _body(request)) is not None:
        imports.append("strings")
        source = literal(body) if re.search("[`\r\0\ufeff]", body) else f"`{body}`"
        lines.append(f"body := strings.NewReader({source})")
        reader = "body"
    check = ["if err != nil {", "\tpanic(err)", "}"]
    lines += [f"request, err := http.NewRequest({literal(request.method)}, {literal(request.url)}, {reader})", *check]
    lines += [f"request.Header.Set({literal(name)}, {value})" for name, value in headers.items()]
    lines += ["response, err := http.DefaultClient.Do(request)", *check, "defer response.Body.Close()"]
    lines += ["reply, err := io.ReadAll(response.Body)", *check, "fmt.Println(response.StatusCode, string(reply))"]
    names = "".join(f'\t"{name}"\n' for name in sorted(imports))
    return f"package main\n\nimport (\n{names})\n\nfunc main() {{\n" + "".join(f"\t{line}\n" for line in lines) + "}"


def every(request: Request) -> list[tuple[str, str, str]]:
    """Each sample's label, language and source."""
    return [
        ("cURL", "bash", curl(request)),
        ("JavaScript", "js", javascript(request)),
        ("TypeScript", "ts", javascript(request, typed=True)),
        ("Python", "python", python(request)),
        ("Go", "go", go(request)),
    ]


def literal(value: Any, margin: str = "", indent: int = 2) -> str:
    """JSON, whose strings are also valid in JavaScript, Python and Go."""
    source = json.dumps(value, indent=indent, ensure_ascii=False)
    return source.replace("\n", "\n" + margin).replace("\ufeff", "\\ufeff")


def _body(request: Request) -> str | None:
    return request.text if request.json is None else literal(request.json)
