// Written by scripts/generate.py from the server's code. Do not edit.
package jolli.core;

import java.util.List;
import java.util.Map;

/** A field that the server leaves out is null, zero or false. */
final class Protocol {
  static final int BAD_INPUT = 1003;
  static final int CANCELLED = -32800;
  static final int JOLLI_ERROR = 1000;

  static AddNoteRequest addNote() {
    return new AddNoteRequest();
  }

  static final class AddNoteRequest extends Request<WaitingNote> {
    AddNoteRequest() { super("jolli/addNote", WaitingNote.class); }
    AddNoteRequest text(String text) { put("text", text); return this; }
    AddNoteRequest file(String file) { put("file", file); return this; }
    AddNoteRequest title(String title) { put("title", title); return this; }
    AddNoteRequest pinned(boolean pinned) { put("pinned", pinned); return this; }
  }

  static AuthStatusRequest authStatus() {
    return new AuthStatusRequest();
  }

  static final class AuthStatusRequest extends Request<Account> {
    AuthStatusRequest() { super("jolli/authStatus", Account.class); }
  }

  static AwaitSignInRequest awaitSignIn(String id) {
    return new AwaitSignInRequest().id(id);
  }

  static final class AwaitSignInRequest extends Request<Account> {
    AwaitSignInRequest() { super("jolli/awaitSignIn", Account.class); }
    AwaitSignInRequest id(String id) { put("id", id); return this; }
  }

  static BackfillRequest backfill() {
    return new BackfillRequest();
  }

  static final class BackfillRequest extends Request<Backfill> {
    BackfillRequest() { super("jolli/backfill", Backfill.class); }
    BackfillRequest hashes(List<String> hashes) { put("hashes", hashes); return this; }
    BackfillRequest dryRun(boolean dryRun) { put("dryRun", dryRun); return this; }
  }

  static BankRequest bank() {
    return new BankRequest();
  }

  static final class BankRequest extends Request<Bank> {
    BankRequest() { super("jolli/bank", Bank.class); }
    BankRequest repo(String repo) { put("repo", repo); return this; }
    BankRequest branch(String branch) { put("branch", branch); return this; }
    BankRequest type(String type) { put("type", type); return this; }
    BankRequest limit(int limit) { put("limit", limit); return this; }
    BankRequest skip(int skip) { put("skip", skip); return this; }
  }

  static BankItemRequest bankItem(String repo, String id) {
    return new BankItemRequest().repo(repo).id(id);
  }

  static final class BankItemRequest extends Request<BankItem> {
    BankItemRequest() { super("jolli/bankItem", BankItem.class); }
    BankItemRequest repo(String repo) { put("repo", repo); return this; }
    BankItemRequest id(String id) { put("id", id); return this; }
  }

  static BranchesRequest branches() {
    return new BranchesRequest();
  }

  static final class BranchesRequest extends Request<Catalog> {
    BranchesRequest() { super("jolli/branches", Catalog.class); }
  }

  static ChangesRequest changes() {
    return new ChangesRequest();
  }

  static final class ChangesRequest extends Request<Changes> {
    ChangesRequest() { super("jolli/changes", Changes.class); }
  }

  static CommitRequest commit(String message) {
    return new CommitRequest().message(message);
  }

  static final class CommitRequest extends Request<Committed> {
    CommitRequest() { super("jolli/commit", Committed.class); }
    CommitRequest files(List<String> files) { put("files", files); return this; }
    CommitRequest amend(boolean amend) { put("amend", amend); return this; }
    CommitRequest message(String message) { put("message", message); return this; }
    CommitRequest yes(boolean yes) { put("yes", yes); return this; }
  }

  static CommitMessageRequest commitMessage() {
    return new CommitMessageRequest();
  }

  static final class CommitMessageRequest extends Request<Proposal> {
    CommitMessageRequest() { super("jolli/commitMessage", Proposal.class); }
    CommitMessageRequest files(List<String> files) { put("files", files); return this; }
    CommitMessageRequest amend(boolean amend) { put("amend", amend); return this; }
  }

  static CompileRequest compile() {
    return new CompileRequest();
  }

  static final class CompileRequest extends Request<Compiled> {
    CompileRequest() { super("jolli/compile", Compiled.class); }
  }

  static ConfigureRequest configure() {
    return new ConfigureRequest();
  }

  static final class ConfigureRequest extends Request<Configuration> {
    ConfigureRequest() { super("jolli/configure", Configuration.class); }
    ConfigureRequest set(Map<String, Object> set) { put("set", set); return this; }
    ConfigureRequest remove(List<String> remove) { put("remove", remove); return this; }
  }

  static CreatePRRequest createPR() {
    return new CreatePRRequest();
  }

  static final class CreatePRRequest extends Request<PullRequest> {
    CreatePRRequest() { super("jolli/createPR", PullRequest.class); }
    CreatePRRequest baseBranch(String baseBranch) { put("baseBranch", baseBranch); return this; }
    CreatePRRequest title(String title) { put("title", title); return this; }
    CreatePRRequest body(String body) { put("body", body); return this; }
    CreatePRRequest draft(boolean draft) { put("draft", draft); return this; }
    CreatePRRequest yes(boolean yes) { put("yes", yes); return this; }
  }

  static DisableRequest disable() {
    return new DisableRequest();
  }

  static final class DisableRequest extends Request<Disabled> {
    DisableRequest() { super("jolli/disable", Disabled.class); }
  }

  static DoctorRequest doctor() {
    return new DoctorRequest();
  }

  static final class DoctorRequest extends Request<Diagnosis> {
    DoctorRequest() { super("jolli/doctor", Diagnosis.class); }
    DoctorRequest fix(boolean fix) { put("fix", fix); return this; }
  }

  static EditRequest edit(String commit) {
    return new EditRequest().commit(commit);
  }

  static final class EditRequest extends Request<Editable> {
    EditRequest() { super("jolli/edit", Editable.class); }
    EditRequest revision(String revision) { put("revision", revision); return this; }
    EditRequest recap(String recap) { put("recap", recap); return this; }
    EditRequest topics(List<TopicEdit> topics) { put("topics", topics); return this; }
    EditRequest commit(String commit) { put("commit", commit); return this; }
  }

  static EnableRequest enable() {
    return new EnableRequest();
  }

  static final class EnableRequest extends Request<Enabled> {
    EnableRequest() { super("jolli/enable", Enabled.class); }
  }

  static ExportRequest export() {
    return new ExportRequest();
  }

  static final class ExportRequest extends Request<Exported> {
    ExportRequest() { super("jolli/export", Exported.class); }
    ExportRequest commit(String commit) { put("commit", commit); return this; }
  }

  static FileDiffRequest fileDiff(String commit, String file) {
    return new FileDiffRequest().commit(commit).file(file);
  }

  static final class FileDiffRequest extends Request<Sides> {
    FileDiffRequest() { super("jolli/fileDiff", Sides.class); }
    FileDiffRequest commit(String commit) { put("commit", commit); return this; }
    FileDiffRequest file(String file) { put("file", file); return this; }
  }

  static ForgetRequest forget(String commit) {
    return new ForgetRequest().commit(commit);
  }

  static final class ForgetRequest extends Request<Forgotten> {
    ForgetRequest() { super("jolli/forget", Forgotten.class); }
    ForgetRequest yes(boolean yes) { put("yes", yes); return this; }
    ForgetRequest commit(String commit) { put("commit", commit); return this; }
  }

  static ImportRequest import_() {
    return new ImportRequest();
  }

  static final class ImportRequest extends Request<ImportResult> {
    ImportRequest() { super("jolli/import", ImportResult.class); }
    ImportRequest folder(String folder) { put("folder", folder); return this; }
  }

  static LeaveOutRequest leaveOut(List<String> ids) {
    return new LeaveOutRequest().ids(ids);
  }

  static final class LeaveOutRequest extends Request<Pending> {
    LeaveOutRequest() { super("jolli/leaveOut", Pending.class); }
    LeaveOutRequest ids(List<String> ids) { put("ids", ids); return this; }
  }

  static MemoryPageRequest memoryPage() {
    return new MemoryPageRequest();
  }

  static final class MemoryPageRequest extends Request<MemoryPage> {
    MemoryPageRequest() { super("jolli/memoryPage", MemoryPage.class); }
    MemoryPageRequest commit(String commit) { put("commit", commit); return this; }
    MemoryPageRequest repo(String repo) { put("repo", repo); return this; }
  }

  static PendingRequest pending() {
    return new PendingRequest();
  }

  static final class PendingRequest extends Request<Pending> {
    PendingRequest() { super("jolli/pending", Pending.class); }
  }

  static PinRequest pin(List<String> ids) {
    return new PinRequest().ids(ids);
  }

  static final class PinRequest extends Request<Pending> {
    PinRequest() { super("jolli/pin", Pending.class); }
    PinRequest ids(List<String> ids) { put("ids", ids); return this; }
    PinRequest pinned(boolean pinned) { put("pinned", pinned); return this; }
  }

  static ProvidersRequest providers() {
    return new ProvidersRequest();
  }

  static final class ProvidersRequest extends Request<Providers> {
    ProvidersRequest() { super("jolli/providers", Providers.class); }
  }

  static PullInRequest pullIn(List<String> ids) {
    return new PullInRequest().ids(ids);
  }

  static final class PullInRequest extends Request<Pending> {
    PullInRequest() { super("jolli/pullIn", Pending.class); }
    PullInRequest ids(List<String> ids) { put("ids", ids); return this; }
  }

  static PushRequest push() {
    return new PushRequest();
  }

  static final class PushRequest extends Request<Pushed> {
    PushRequest() { super("jolli/push", Pushed.class); }
    PushRequest commit(String commit) { put("commit", commit); return this; }
    PushRequest baseBranch(String baseBranch) { put("baseBranch", baseBranch); return this; }
    PushRequest space(String space) { put("space", space); return this; }
  }

  static PushStateRequest pushState(String commit) {
    return new PushStateRequest().commit(commit);
  }

  static final class PushStateRequest extends Request<PushState> {
    PushStateRequest() { super("jolli/pushState", PushState.class); }
    PushStateRequest commit(String commit) { put("commit", commit); return this; }
  }

  static RecallTextRequest recallText() {
    return new RecallTextRequest();
  }

  static final class RecallTextRequest extends Request<RecallText> {
    RecallTextRequest() { super("jolli/recallText", RecallText.class); }
    RecallTextRequest branch(String branch) { put("branch", branch); return this; }
    RecallTextRequest depth(Integer depth) { put("depth", depth); return this; }
  }

  static RegenerateRequest regenerate() {
    return new RegenerateRequest();
  }

  static final class RegenerateRequest extends Request<Summary> {
    RegenerateRequest() { super("jolli/regenerate", Summary.class); }
    RegenerateRequest commit(String commit) { put("commit", commit); return this; }
  }

  static RemoveNoteRequest removeNote(String id) {
    return new RemoveNoteRequest().id(id);
  }

  static final class RemoveNoteRequest extends Request<WaitingNote> {
    RemoveNoteRequest() { super("jolli/removeNote", WaitingNote.class); }
    RemoveNoteRequest id(String id) { put("id", id); return this; }
  }

  static SaveKeyRequest saveKey(String key) {
    return new SaveKeyRequest().key(key);
  }

  static final class SaveKeyRequest extends Request<Account> {
    SaveKeyRequest() { super("jolli/saveKey", Account.class); }
    SaveKeyRequest key(String key) { put("key", key); return this; }
    SaveKeyRequest url(String url) { put("url", url); return this; }
  }

  static SearchRequest search() {
    return new SearchRequest();
  }

  static final class SearchRequest extends Request<Results> {
    SearchRequest() { super("jolli/search", Results.class); }
    SearchRequest query(String query) { put("query", query); return this; }
    SearchRequest limit(int limit) { put("limit", limit); return this; }
    SearchRequest type(String type) { put("type", type); return this; }
    SearchRequest branch(String branch) { put("branch", branch); return this; }
    SearchRequest file(String file) { put("file", file); return this; }
    SearchRequest hashes(List<String> hashes) { put("hashes", hashes); return this; }
    SearchRequest allRepos(boolean allRepos) { put("allRepos", allRepos); return this; }
  }

  static SignInRequest signIn() {
    return new SignInRequest();
  }

  static final class SignInRequest extends Request<SignIn> {
    SignInRequest() { super("jolli/signIn", SignIn.class); }
    SignInRequest url(String url) { put("url", url); return this; }
  }

  static SignOutRequest signOut() {
    return new SignOutRequest();
  }

  static final class SignOutRequest extends Request<Account> {
    SignOutRequest() { super("jolli/signOut", Account.class); }
  }

  static SquashRequest squash() {
    return new SquashRequest();
  }

  static final class SquashRequest extends Request<Squash> {
    SquashRequest() { super("jolli/squash", Squash.class); }
    SquashRequest commits(List<String> commits) { put("commits", commits); return this; }
    SquashRequest count(Integer count) { put("count", count); return this; }
    SquashRequest message(String message) { put("message", message); return this; }
    SquashRequest push(boolean push) { put("push", push); return this; }
    SquashRequest head(String head) { put("head", head); return this; }
    SquashRequest yes(boolean yes) { put("yes", yes); return this; }
  }

  static StatusRequest status() {
    return new StatusRequest();
  }

  static final class StatusRequest extends Request<RepositoryStatus> {
    StatusRequest() { super("jolli/status", RepositoryStatus.class); }
    StatusRequest refresh(boolean refresh) { put("refresh", refresh); return this; }
  }

  static SummariesRequest summaries() {
    return new SummariesRequest();
  }

  static final class SummariesRequest extends Request<Summaries> {
    SummariesRequest() { super("jolli/summaries", Summaries.class); }
    SummariesRequest count(int count) { put("count", count); return this; }
    SummariesRequest skip(int skip) { put("skip", skip); return this; }
    SummariesRequest branch(String branch) { put("branch", branch); return this; }
    SummariesRequest range(String range) { put("range", range); return this; }
    SummariesRequest currentBranch(boolean currentBranch) { put("currentBranch", currentBranch); return this; }
  }

  static SyncRequest sync() {
    return new SyncRequest();
  }

  static final class SyncRequest extends Request<SyncResult> {
    SyncRequest() { super("jolli/sync", SyncResult.class); }
    SyncRequest dryRun(boolean dryRun) { put("dryRun", dryRun); return this; }
    SyncRequest yes(boolean yes) { put("yes", yes); return this; }
    SyncRequest remote(String remote) { put("remote", remote); return this; }
  }

  static SyncMemoryBankRequest syncMemoryBank() {
    return new SyncMemoryBankRequest();
  }

  static final class SyncMemoryBankRequest extends Request<BankSyncResult> {
    SyncMemoryBankRequest() { super("jolli/syncMemoryBank", BankSyncResult.class); }
    SyncMemoryBankRequest dryRun(boolean dryRun) { put("dryRun", dryRun); return this; }
    SyncMemoryBankRequest yes(boolean yes) { put("yes", yes); return this; }
    SyncMemoryBankRequest remote(String remote) { put("remote", remote); return this; }
    SyncMemoryBankRequest resolve(Map<String, String> resolve) { put("resolve", resolve); return this; }
    SyncMemoryBankRequest status(boolean status) { put("status", status); return this; }
  }

  static WhyRequest why(String file) {
    return new WhyRequest().file(file);
  }

  static final class WhyRequest extends Request<Why> {
    WhyRequest() { super("jolli/why", Why.class); }
    WhyRequest file(String file) { put("file", file); return this; }
    WhyRequest line(Integer line) { put("line", line); return this; }
    WhyRequest endLine(Integer endLine) { put("endLine", endLine); return this; }
    WhyRequest text(String text) { put("text", text); return this; }
    WhyRequest limit(int limit) { put("limit", limit); return this; }
  }

  record Account(boolean signedIn, String message) {}

  record Affected(String commitHash, String subject) {}

  record Backfill(List<Candidate> commits, String message) {}

  record Bank(String folder, List<BankRepository> repositories, List<Hit> items) {}

  record BankItem(String markdown, Page page) {}

  record BankRepository(String repo, Map<String, Integer> branches, int wikiPages) {}

  record BankSyncResult(String state, String message, String remote, List<Conflict> conflicts, boolean unconfirmed, List<String> uploads) {}

  record Candidate(String commitHash, String subject) {}

  record Catalog(List<CatalogBranch> branches, String query) {}

  record CatalogBranch(String branch, String state) {}

  record Change(String path, String status, boolean staged) {}

  record Changes(String branch, List<Change> files) {}

  record Check(String name, String level, String detail, String nextStep) {}

  record CommitRow(String commitHash, String commitMessage, String commitDate, boolean hasMemory, String state, String note) {}

  record Committed(boolean done, String commitHash, String subject, List<String> warnings, String undo) {}

  record Compiled(String folder, String notice, String message) {}

  record Configuration(String path, List<Setting> settings) {}

  record Conflict(String path, String mine, String theirs) {}

  record Conversation(List<TurnRef> turns) {}

  record Decision(String id, String branch, String status, String topic) {}

  record Diagnosis(List<Check> checks, List<Check> fixed) {}

  record Disabled(String root, List<String> problems) {}

  record Editable(String commitHash, String subject, String revision, String recap, List<EditableTopic> topics, List<String> categories, List<String> warnings) {}

  record EditableTopic(int number, String title, String trigger, String decisions, String response, String todo, String category, List<Passage> passages) {}

  record Enabled(String root, List<String> notes) {}

  record Exported(String folder, String message) {}

  record Forgotten(boolean done, String commitHash, List<Affected> memories, int turns, List<String> remains, String question, String message) {}

  record Hit(String id, String type, String title, String snippet, String branch, String commitDate, String slug, String hash, String status, String repo, String recap, List<Topic> topics) {}

  record ImportResult(String message, String warning) {}

  record Listed(String commitHash, String commitMessage, String commitDate, String branch, String status, String recap) {}

  record MemoryPage(String commitHash, String title, List<String> facts, List<String> notices, String recap, List<TopicCard> topics, List<PageSection> sections, String footer, List<String> actions) {}

  record Note(String id, String title, String content) {}

  record Page(String slug, String title, List<String> topics, List<Decision> decisions, List<String> files, List<PagesSource> commits) {}

  record PageRow(String label, String detail, String commit, String file, String url, String markdown, List<Quote> quotes) {}

  record PageSection(String title, List<PageRow> rows) {}

  record PagesSource(String hash, String subject, String branch, String status, String page) {}

  record Part(String field, String label, String markdown, List<Quote> quotes, boolean open) {}

  record Passage(int number, String text, boolean quoted) {}

  record Pending(String changes, String headline, List<String> files, List<PendingConversation> conversations, List<PendingConversation> candidates, List<PendingItem> plans, List<PendingItem> notes, List<PendingItem> references, List<String> problems) {}

  record PendingConversation(String id, String state, String agentTitle, String title, List<PendingTurn> turns) {}

  record PendingItem(String id, String state, String title, String why, String content, String url, String file, boolean pinned, boolean canPin) {}

  record PendingTurn(String id, String state, String title, String why, List<String> files) {}

  record Plan(String slug, String title, String content) {}

  record Proposal(String message, List<String> files, List<String> warnings) {}

  record ProviderChoice(String label, String detail, Map<String, String> settings, List<Question> questions) {}

  record ProviderInUse() {}

  record Providers(boolean chosen, String question, List<ProviderChoice> choices) {}

  record PullRequest(boolean done, String action, String url, String repository, String branch, String baseBranch, String title, String body, List<String> warnings, String question) {}

  record PushState(String action, String label, String url) {}

  record Pushed(String type, String message, List<PushedMemory> memories, List<Space> spaces) {}

  record PushedMemory(String commitHash, String title, String url, String space) {}

  record Question(String key, String prompt, boolean secret, boolean optional) {}

  record Quote(String speaker, String text) {}

  record Reason(List<List<Integer>> lines, String commitHash, String commitMessage, String commitAuthor, String commitDate, String status, Topic topic) {}

  record RecallText(String markdown, boolean isCatalog) {}

  record Reference(String title, String url) {}

  record RepositoryStatus(String root, boolean enabled, List<Check> checks, SyncStatus sync, ProviderInUse provider) {}

  record Results(List<Hit> hits) {}

  record Setting(String key, String type, String description, Object value, boolean secret, List<String> choices, boolean unused, String problem) {}

  record Sides(String title, String before, String after) {}

  record SignIn(String id, String url) {}

  record Space(int id, String name, String slug, boolean canContribute) {}

  record Squash(boolean done, String branch, String head, List<SquashSource> commits, String message, List<String> warnings, String pushTo, String question, String commitHash, String undo, boolean pushed, String pushError) {}

  record SquashSource(String commitHash, String subject, boolean pushed) {}

  record Summaries(int total, List<Listed> memories, List<CommitRow> commits, String branch) {}

  record Summary(String commitHash, String commitMessage, String commitAuthor, String commitDate, String branch, String status, String recap, List<Topic> topics, List<String> files, List<Conversation> conversations, List<Plan> plans, List<Note> notes, List<Reference> references) {}

  record SyncResult(String state, String message, String disclosure, String remote, String url) {}

  record SyncStatus(String state, String message, String remote) {}

  record Topic(String title, String trigger, String response, String decisions, String todo, String category) {}

  record TopicCard(String title, List<String> tags, List<Part> parts) {}

  static final class TopicEdit extends Request.Values {
    TopicEdit number(Integer number) { put("number", number); return this; }
    TopicEdit remove(boolean remove) { put("remove", remove); return this; }
    TopicEdit title(String title) { put("title", title); return this; }
    TopicEdit trigger(String trigger) { put("trigger", trigger); return this; }
    TopicEdit decisions(String decisions) { put("decisions", decisions); return this; }
    TopicEdit response(String response) { put("response", response); return this; }
    TopicEdit todo(String todo) { put("todo", todo); return this; }
    TopicEdit category(String category) { put("category", category); return this; }
    TopicEdit quote(List<Integer> quote) { put("quote", quote); return this; }
    TopicEdit unquote(List<Integer> unquote) { put("unquote", unquote); return this; }
  }

  record TurnRef(String key, String id, String why, List<String> files) {}

  record WaitingNote(String id, String title, String content, String file, boolean pinned) {}

  record Why(String file, List<Reason> reasons, String message) {}
}
