openapi: 3.1.0
info:
  title: Example API
  version: 1.0.0
  description: Replace `api/openapi.yaml` with your own file, or delete it.
servers:
  - url: https://api.example.com/v1
security:
  - token: []
paths:
  /notes:
    get:
      operationId: listNotes
      summary: List notes
      tags: [notes]
      parameters:
        - name: limit
          in: query
          description: The most notes to return.
          example: 20
          schema: { type: integer, minimum: 1, maximum: 100 }
      responses:
        "200":
          description: The notes, newest first.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Note" } }
    post:
      operationId: createNote
      summary: Create a note
      tags: [notes]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Note" }
      responses:
        "201":
          description: The new note.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Note" }
        "422":
          description: The text is missing.
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  schemas:
    Note:
      type: object
      required: [text]
      properties:
        id: { type: string, format: uuid, readOnly: true }
        text: { type: string, description: What the note says., examples: [Water the plants] }
        replies: { type: array, readOnly: true, items: { $ref: "#/components/schemas/Note" } }
