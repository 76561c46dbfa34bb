// Written by scripts/generate.py from the server's code. Do not edit.

type integer = number;

export const Code = {
  NotARepository: 1001,
  NotFound: 1002,
  BadInput: 1003,
  GitError: 1004,
  ModelError: 1005,
  NotSignedIn: 1010,
  SpaceError: 1011,
  Cancelled: -32800,
} as const;

export interface Methods {
  "jolli/addNote": { params: AddNoteParams; result: WaitingNote };
  "jolli/agentStatus": { params: Params; result: AgentStatus };
  "jolli/authStatus": { params: AuthStatusParams; result: Account };
  "jolli/awaitSignIn": { params: AwaitSignInParams; result: Account };
  "jolli/backfill": { params: BackfillParams; result: Backfill };
  "jolli/bank": { params: BankParams; result: Bank };
  "jolli/bankItem": { params: BankItemParams; result: BankItem };
  "jolli/bind": { params: BindParams; result: Bound };
  "jolli/branches": { params: BranchesParams; result: Catalog };
  "jolli/briefing": { params: BriefingParams; result: Text };
  "jolli/changes": { params: Params; result: Changes };
  "jolli/clean": { params: CleanParams; result: Cleaned };
  "jolli/commit": { params: CommitParams; result: Committed };
  "jolli/commitMessage": { params: CommitMessageParams; result: Proposal };
  "jolli/compile": { params: CompileParams; result: Compiled };
  "jolli/configure": { params: ConfigureParams; result: Configuration };
  "jolli/createPR": { params: CreatePRParams; result: PullRequest };
  "jolli/disable": { params: Params; result: Disabled };
  "jolli/doctor": { params: DoctorParams; result: Diagnosis };
  "jolli/edit": { params: EditParams; result: Editable };
  "jolli/enable": { params: Params; result: Enabled };
  "jolli/export": { params: ExportParams; result: Exported };
  "jolli/fileDiff": { params: FileDiffParams; result: Sides };
  "jolli/forget": { params: ForgetParams; result: Forgotten };
  "jolli/healFolder": { params: Params; result: Healed };
  "jolli/import": { params: ImportParams; result: ImportResult };
  "jolli/leaveOut": { params: ChoiceParams; result: Pending };
  "jolli/memory": { params: MemoryParams; result: Shown };
  "jolli/memoryPage": { params: MemoryPageParams; result: MemoryPage };
  "jolli/notes": { params: NotesParams; result: Notes };
  "jolli/pending": { params: PendingParams; result: Pending };
  "jolli/pin": { params: PinParams; result: Pending };
  "jolli/prDescription": { params: DescriptionParams; result: Description };
  "jolli/providers": { params: Params; result: Providers };
  "jolli/pullIn": { params: ChoiceParams; result: Pending };
  "jolli/push": { params: PushParams; result: Pushed };
  "jolli/pushState": { params: PushStateParams; result: PushState };
  "jolli/queueStatus": { params: QueueStatusParams; result: QueueStatus };
  "jolli/recall": { params: RecallParams; result: Recall | Catalog };
  "jolli/recallText": { params: RecallTextParams; result: RecallText };
  "jolli/regenerate": { params: RegenerateParams; result: Summary };
  "jolli/reindex": { params: Params; result: Reindexed };
  "jolli/removeNote": { params: RemoveNoteParams; result: WaitingNote };
  "jolli/saveKey": { params: SaveKeyParams; result: Account };
  "jolli/search": { params: SearchParams; result: Results };
  "jolli/signIn": { params: SignInParams; result: SignIn };
  "jolli/signOut": { params: Params; result: Account };
  "jolli/spaces": { params: Params; result: Spaces };
  "jolli/squash": { params: SquashParams; result: Squash };
  "jolli/status": { params: StatusParams; result: RepositoryStatus };
  "jolli/summaries": { params: SummariesParams; result: Summaries };
  "jolli/sync": { params: SyncParams; result: SyncResult };
  "jolli/syncMemoryBank": { params: BankSyncParams; result: BankSyncResult };
  "jolli/telemetry": { params: TelemetryParams; result: Telemetry };
  "jolli/timeline": { params: TimelineParams; result: Timeline };
  "jolli/uninstall": { params: UninstallParams; result: Uninstalled };
  "jolli/why": { params: WhyParams; result: Why };
  "jolli/wiki": { params: WikiParams; result: Wiki };
  "jolli/wikiPage": { params: ThemeParams; result: WikiPage };
}

export interface Account {
  signedIn: boolean;
  message: string;
  site: string | null;
  member: string | null;
  writesSummaries: boolean;
}

export interface AccountStatus {
  signedIn: boolean;
  jolliApiKeyConfigured: boolean;
  aiProvider: string | null;
  site: string | null;
  siteLabel: string | null;
}

export interface AddNoteParams {
  text?: string;
  file?: string;
  title?: string;
  pinned?: boolean;
  cwd?: string | null;
}

export interface Affected {
  commitHash: string;
  subject: string;
  relation: "chosen" | "source" | "successor";
}

export interface AgentStatus {
  version: string;
  enabled: boolean;
  hooks: HookStatus;
  account: AccountStatus;
  sessions: integer;
  integrations: Integration[];
  storedMemories: integer;
  orphanBranch: string;
  problems: Check[];
}

export interface AuthStatusParams {
  check?: boolean;
  cwd?: string | null;
}

export interface AwaitSignInParams {
  id: string;
  cwd?: string | null;
}

export interface Backfill {
  commits: Candidate[];
  modelCalls: integer;
  message: string;
}

export interface BackfillParams {
  last?: integer;
  all?: boolean;
  hashes?: string[];
  dryRun?: boolean;
  cwd?: string | null;
}

export interface Bank {
  folder: string;
  repositories: BankRepository[];
  items: Hit[];
}

export interface BankItem {
  markdown: string;
  summary: Summary | null;
  page: Page | null;
}

export interface BankItemParams {
  repo: string;
  id: string;
  cwd?: string | null;
}

export interface BankParams {
  repo?: string | null;
  branch?: string | null;
  type?: "commit" | "topic";
  limit?: integer;
  skip?: integer;
  cwd?: string | null;
}

export interface BankRepository {
  repo: string;
  branches: {[key: string]: integer};
  wikiPages: integer;
}

export interface BankSyncParams {
  dryRun?: boolean;
  yes?: boolean;
  unattended?: boolean;
  remote?: string;
  transcripts?: boolean;
  resolve?: {[key: string]: "mine" | "model" | "theirs"};
  status?: boolean;
  cwd?: string | null;
}

export interface BankSyncResult {
  state: "conflicts" | "offline" | "synced" | "syncing" | null;
  message: string;
  remote: string;
  lastSyncedAt: string;
  conflicts: Conflict[];
  unconfirmed: boolean;
  uploads: string[];
  downloads: string[];
  skipped: Skipped[];
}

export interface BindParams {
  space: string;
  cwd?: string | null;
}

export interface Bound {
  type: "already_bound" | "bound";
  space: Space;
  repoUrl: string;
  message: string;
}

export interface BranchesParams {
  budget?: integer;
  cwd?: string | null;
}

export interface BriefingParams {
  onlyIfEnabled?: boolean;
  cwd?: string | null;
}

export interface Candidate {
  commitHash: string;
  subject: string;
}

export interface Catalog {
  type: "catalog";
  branches: CatalogBranch[];
  query?: string;
  matched?: boolean;
  truncated?: boolean;
}

export interface CatalogBranch {
  branch: string;
  state: "deleted" | "merged" | "renamed" | "trunk" | "unmerged";
  commitCount: integer;
  period: Period;
  commitMessages: string[];
  topicTitles: string[];
}

export interface Change {
  path: string;
  oldPath: string;
  status: "added" | "conflicted" | "deleted" | "modified" | "renamed" | "untracked";
  staged: boolean;
  unstaged: boolean;
}

export interface Changes {
  branch: string;
  files: Change[];
  operation: string;
}

export interface Check {
  name: string;
  level: "failure" | "ok" | "warning";
  detail: string;
  nextStep: string;
}

export interface ChoiceParams {
  ids: string[];
  cwd?: string | null;
}

export interface CleanParams {
  dryRun?: boolean;
  cwd?: string | null;
}

export interface Cleaned {
  leftovers: Leftovers[];
}

export interface CommitMessageParams {
  files?: string[] | null;
  amend?: boolean;
  cwd?: string | null;
}

export interface CommitParams {
  files?: string[] | null;
  amend?: boolean;
  cwd?: string | null;
  message: string;
  yes?: boolean;
}

export interface CommitRow {
  commitHash: string;
  commitMessage: string;
  commitDate: string;
  hasMemory: boolean;
  state: "draft" | "missing" | "waiting" | "writing" | "written";
  note: string;
}

export interface Committed {
  done: boolean;
  commitHash: string;
  subject: string;
  output: string;
  warnings: string[];
  undo: string;
}

export interface CompileParams {
  rebuild?: boolean;
  cwd?: string | null;
}

export interface Compiled {
  pages: integer;
  written: integer;
  folder: string | null;
  edited: string[];
  modelCalls: integer;
  unread: integer;
  notice: string;
  message: string;
}

export interface Configuration {
  path: string;
  settings: Setting[];
  otherKeys: string[];
}

export interface ConfigureParams {
  set?: {[key: string]: any};
  remove?: string[];
  cwd?: string | null;
}

export interface Conflict {
  path: string;
  mine: string;
  theirs: string;
}

export interface Conversation {
  agent: string;
  session: string;
  turns: TurnRef[];
  subagent?: boolean;
}

export interface CreatePRParams {
  baseBranch?: string;
  timeout?: number;
  title?: string | null;
  body?: string | null;
  draft?: boolean;
  yes?: boolean;
  cwd?: string | null;
}

export interface Decision {
  id: string;
  timestamp: string;
  branch: string;
  sourceType: string;
  sourceId: string;
  status: "current" | "dropped" | "reverted" | "superseded" | "unmerged";
  topic: string;
  decision: string;
  evidence?: Evidence[];
  replacedBy?: string;
  inferred?: boolean;
}

export interface Description {
  type: "pr_description";
  branch: string;
  baseBranch: string;
  title: string;
  body: string;
  commitCount: integer;
  summaryCount: integer;
  missingCount: integer;
  queueActive: integer;
  workerBlocking: boolean;
  warnings: string[];
}

export interface DescriptionParams {
  baseBranch?: string;
  timeout?: number;
  includeMarkers?: boolean;
  cwd?: string | null;
}

export interface Diagnosis {
  healthy: boolean;
  checks: Check[];
  fixed: Check[];
}

export interface DiffStats {
  filesChanged: integer;
  insertions: integer;
  deletions: integer;
}

export interface Disabled {
  root: string;
  wasEnabled: boolean;
  problems: string[];
}

export interface DoctorParams {
  fix?: boolean;
  cwd?: string | null;
}

export interface EditParams {
  revision?: string;
  recap?: string | null;
  topics?: TopicEdit[];
  cwd?: string | null;
  commit: string;
}

export interface Editable {
  commitHash: string;
  subject: string;
  revision: string;
  changed: boolean;
  recap: string;
  topics: EditableTopic[];
  categories: string[];
  warnings: string[];
}

export interface EditableTopic {
  number: integer;
  title: string;
  trigger: string;
  decisions: string;
  response: string;
  todo: string;
  category: string;
  importance: string;
  passages: Passage[];
}

export interface Enabled {
  root: string;
  already: boolean;
  gitHooks: GitHooks;
  hosts: HostState[];
  notes: string[];
}

export interface Evidence {
  turn: string;
  message: integer;
  start: integer;
  end: integer;
  role?: string;
  kind?: "decision" | "request";
  text?: string | null;
}

export interface ExportParams {
  commit?: string | null;
  project?: string | null;
  output?: string | null;
  cwd?: string | null;
}

export interface Exported {
  folder: string;
  written: integer;
  unchanged: integer;
  message: string;
}

export interface FileDiffParams {
  commit: string;
  file: string;
  cwd?: string | null;
}

export interface ForgetParams {
  yes?: boolean;
  cwd?: string | null;
  commit: string;
}

export interface Forgotten {
  done: boolean;
  commitHash: string;
  memories: Affected[];
  turns: integer;
  remains: string[];
  question: string;
  message: string;
}

export interface GitHooks {
  kind: "config" | "folder";
  path: string;
  missing: string[];
  blocked: string[];
  obstacle: string;
}

export interface Heading {
  slug: string;
  title: string;
  updatedAt: string;
  commitCount: integer;
}

export interface Healed {
  folder: string;
  restored: string[];
}

export interface Hit {
  id: string;
  type: "commit" | "topic";
  title: string;
  snippet: string;
  branch: string;
  commitDate: string;
  slug: string;
  hash: string;
  score: number;
  status: "current" | "dropped" | "reverted" | "superseded" | "unmerged";
  matchedIn: string;
  repo?: string;
  supersededBy?: string;
  recap?: string;
  topics?: Topic[];
}

export interface HookStatus {
  summary: string;
  git: boolean;
  prePush: boolean;
  claude: boolean;
  gemini: boolean;
  runtime: string;
}

export interface HostState {
  agent: string;
  title: string;
  kind: "hook" | "mcp" | "skills";
  path: string;
  installed: boolean;
  problem: string;
  hint: string;
}

export interface ImportParams {
  folder?: string;
  cwd?: string | null;
}

export interface ImportResult {
  message: string;
  imported: integer;
  sources: string[];
  skipped: string[];
  warning: string;
}

export interface Integration {
  name: string;
  detected: boolean;
  status: string;
}

export interface Leftovers {
  what: string;
  files: integer;
  bytes: integer;
}

export interface Link {
  commit: string;
  kind: "amend" | "cherry-pick" | "rebase" | "revert" | "split" | "squash";
  evidence: string;
  inferred?: boolean;
}

export interface Listed {
  commitHash: string;
  parentCommitHash: string | null;
  treeHash: string;
  commitType: string;
  commitMessage: string;
  commitDate: string;
  branch: string;
  generatedAt: string;
  topicCount: integer;
  diffStats: DiffStats;
  status: "current" | "dropped" | "reverted" | "superseded" | "unmerged";
  writtenBy: "draft" | "model" | "person";
  recap: string;
  agents: string[];
}

export interface LlmCall {
  model: string;
  inputTokens: integer;
  outputTokens: integer;
  cachedTokens: integer;
  apiLatencyMs: integer;
  stopReason: string;
  source: string;
}

export interface MemoryBank {
  kind: string;
  mode: string;
  folder: string;
}

export interface MemoryPage {
  commitHash: string;
  title: string;
  facts: string[];
  notices: string[];
  recap: string;
  topics: TopicCard[];
  sections: PageSection[];
  footer: string;
  actions: ("edit" | "export" | "forget" | "regenerate" | "share")[];
}

export interface MemoryPageParams {
  commit?: string;
  repo?: string;
  cwd?: string | null;
}

export interface MemoryParams {
  commit?: string;
  transcripts?: boolean;
  cwd?: string | null;
}

export interface Message {
  role: "assistant" | "human" | "plan" | "tool";
  text: string;
}

export interface ModelUsage {
  model: string;
  input: integer;
  output: integer;
  cached: integer;
}

export interface Note {
  id: string;
  title: string;
  format: string;
  addedAt: string;
  updatedAt: string;
  content?: string;
}

export interface Notes {
  notes: WaitingNote[];
}

export interface NotesParams {
  cwd?: string | null;
}

export interface Page {
  slug: string;
  title: string;
  updatedAt: string;
  commitCount: integer;
  overview: string;
  topics: string[];
  decisions: Decision[];
  followUps: string[];
  files: string[];
  commits: PagesSource[];
}

export interface PageRow {
  label: string;
  detail: string;
  commit: string;
  file: string;
  url: string;
  markdown: string;
  quotes: Quote[];
}

export interface PageSection {
  title: string;
  rows: PageRow[];
}

export interface PagesSource {
  hash: string;
  subject: string;
  author: string;
  date: string;
  branch: string;
  status: "current" | "dropped" | "reverted" | "superseded" | "unmerged";
  page: string;
}

export interface Params {
  cwd?: string | null;
}

export interface Part {
  field: "decisions" | "response" | "todo" | "trigger";
  label: string;
  markdown: string;
  quotes: Quote[];
  open: boolean;
}

export interface Passage {
  number: integer;
  text: string;
  role: string;
  quoted: boolean;
}

export interface Pending {
  changes: "none" | "staged" | "uncommitted";
  headline: string;
  files: string[];
  conversations: PendingConversation[];
  candidates: PendingConversation[];
  plans: PendingItem[];
  notes: PendingItem[];
  references: PendingItem[];
  problems: string[];
}

export interface PendingConversation {
  id: string;
  state: "candidate" | "included" | "left-out";
  agent: string;
  agentTitle: string;
  session: string;
  subagent: boolean;
  title: string;
  turns: PendingTurn[];
}

export interface PendingItem {
  id: string;
  state: "candidate" | "included" | "left-out";
  title: string;
  why: string;
  content: string;
  url: string;
  file: string;
  pinned: boolean;
  canPin: boolean;
}

export interface PendingParams {
  cwd?: string | null;
}

export interface PendingTurn {
  id: string;
  state: "candidate" | "included" | "left-out";
  title: string;
  why: string;
  time: string;
  files: string[];
}

export interface Period {
  start: string;
  end: string;
}

export interface PinParams {
  ids: string[];
  pinned?: boolean;
  cwd?: string | null;
}

export interface Plan {
  slug: string;
  title: string;
  addedAt: string;
  updatedAt: string;
  content?: string;
}

export interface Proposal {
  message: string;
  writtenBy: "draft" | "model" | "person";
  files: string[];
  warnings: string[];
}

export interface ProviderChoice {
  label: string;
  detail: string;
  settings: {[key: string]: string};
  questions: Question[];
}

export interface ProviderInUse {
  source: string;
  model: string;
}

export interface Providers {
  chosen: boolean;
  question: string;
  choices: ProviderChoice[];
}

export interface Published {
  commitHash: string;
  subject: string;
}

export interface PullRequest {
  done: boolean;
  action: "create" | "unchanged" | "update";
  url: string;
  repository: string;
  branch: string;
  baseBranch: string;
  title: string;
  body: string;
  warnings: string[];
  question: string;
}

export interface PushParams {
  commit?: string | null;
  baseBranch?: string | null;
  space?: string | null;
  cwd?: string | null;
}

export interface PushState {
  action: "share" | "sign-in" | "update";
  label: string;
  url: string | null;
  changed: boolean;
}

export interface PushStateParams {
  commit: string;
  cwd?: string | null;
}

export interface Pushed {
  type: "binding_required" | "pushed";
  message: string;
  memories: PushedMemory[];
  spaces: Space[];
}

export interface PushedMemory {
  commitHash: string;
  title: string;
  url: string;
  created: boolean;
  attachments: integer;
  space: string | null;
}

export interface Question {
  key: string;
  prompt: string;
  secret: boolean;
  optional: boolean;
}

export interface QueueStatus {
  type: "status";
  active: integer;
  ingestActive: integer;
  workerBusy: boolean;
  workerBlocking: boolean;
  drained: boolean;
  stale: integer;
  waitedMs: integer;
  jobs: Waiting[];
}

export interface QueueStatusParams {
  wait?: boolean;
  timeoutMs?: integer;
  cwd?: string | null;
}

export interface Quote {
  speaker: string;
  text: string;
}

export interface Reason {
  lines: [integer, integer][];
  commitHash: string;
  commitMessage: string;
  commitAuthor: string;
  commitDate: string;
  status: "current" | "dropped" | "reverted" | "superseded" | "unmerged";
  topic: Topic;
  writtenIn?: string;
}

export interface Recall {
  type: "recall";
  branch: string;
  state: "deleted" | "merged" | "renamed" | "trunk" | "unmerged";
  period: Period;
  commitCount: integer;
  totalFilesChanged: integer;
  totalInsertions: integer;
  totalDeletions: integer;
  commits: RecalledCommit[];
  plans: RecalledPlan[];
  notes: RecalledNote[];
  stats: RecallStats;
  estimatedTokens: integer;
  truncated?: boolean;
  omitted?: string[];
}

export interface RecallParams {
  budget?: integer;
  branch?: string;
  depth?: integer | null;
  includePlans?: boolean;
  includeTranscripts?: boolean;
  cwd?: string | null;
}

export interface RecallStats {
  topicCount: integer;
  planCount: integer;
  noteCount: integer;
  decisionCount: integer;
  topicTokens: integer;
  planTokens: integer;
  noteTokens: integer;
  decisionTokens: integer;
  transcriptTokens: integer;
  totalTokens: integer;
}

export interface RecallText {
  markdown: string;
  isCatalog: boolean;
}

export interface RecallTextParams {
  budget?: integer;
  branch?: string;
  depth?: integer | null;
  includePlans?: boolean;
  includeTranscripts?: boolean;
  full?: boolean;
  catalog?: boolean;
  cwd?: string | null;
}

export interface RecalledCommit {
  hash: string;
  fullHash: string;
  commitMessage: string;
  commitAuthor: string;
  commitDate: string;
  branch: string;
  commitType: string;
  status: "current" | "dropped" | "reverted" | "superseded" | "unmerged";
  diffStats: DiffStats;
  topics: Topic[];
  ticketId?: string;
  recap?: string;
  plans?: RecalledPlan[];
  notes?: RecalledNote[];
  transcript?: Message[];
}

export interface RecalledNote {
  id: string;
  title: string;
  content?: string;
}

export interface RecalledPlan {
  slug: string;
  title: string;
  content?: string;
}

export interface RecentSession {
  sessionId: string;
  transcriptPath: string;
  updatedAt: string;
  source: string;
}

export interface Reference {
  archivedKey: string;
  source: string;
  nativeId: string;
  title: string;
  referencedAt: string;
  sourceToolName: string;
  url?: string;
  fields?: {[key: string]: string}[];
}

export interface RegenerateParams {
  commit?: string;
  cwd?: string | null;
}

export interface Reindexed {
  memories: integer;
}

export interface RemoveNoteParams {
  id: string;
  cwd?: string | null;
}

export interface RepositoryStatus {
  version: string;
  root: string;
  enabled: boolean;
  checks: Check[];
  queue: QueueStatus;
  summaryCount: integer;
  sync: SyncStatus;
  server: Server | null;
  provider: ProviderInUse | null;
  memoryBank: MemoryBank | null;
  memoryBankSync: BankSyncResult | null;
  gitHookInstalled: boolean;
  prePushHookInstalled: boolean;
  claudeHookInstalled: boolean;
  geminiHookInstalled: boolean;
  worktreeHooksInstalled: boolean;
  enabledWorktrees: integer;
  activeSessions: integer;
  sessionsBySource: {[key: string]: integer};
  mostRecentSession: RecentSession | null;
  unreadableSources: {[key: string]: string};
  unknownRecords: {[key: string]: string[]};
  claudeDetected: boolean;
  codexDetected: boolean;
  geminiDetected: boolean;
  openCodeDetected: boolean;
  cursorDetected: boolean;
  cursorCliDetected: boolean;
  copilotDetected: boolean;
  copilotChatDetected: boolean;
  clineDetected: boolean;
  clineCliDetected: boolean;
  devinDetected: boolean;
  antigravityDetected: boolean;
  kimiDetected: boolean;
  orphanBranch: string;
  pushDisabled: boolean;
  globalConfigDir: string;
  worktreeStatePath: string;
  hookSource: string;
  hookVersion: string;
  allSources: StatusSource[];
}

export interface Results {
  hits: Hit[];
  words?: string[];
  corrections?: {[key: string]: string};
  truncated?: boolean;
}

export interface SaveKeyParams {
  key: string;
  url?: string | null;
  cwd?: string | null;
}

export interface SearchParams {
  query?: string;
  limit?: integer;
  type?: "commit" | "topic" | null;
  since?: string | null;
  branch?: string | null;
  file?: string | null;
  author?: string | null;
  hashes?: string[];
  budget?: integer | null;
  allRepos?: boolean;
  cwd?: string | null;
}

export interface Server {
  pid: integer;
  editors: integer;
  agents: integer;
}

export interface Setting {
  key: string;
  type: "boolean" | "enum" | "integer" | "list" | "string";
  description: string;
  default: string | integer | boolean | string[];
  value: string | integer | boolean | string[] | null;
  isSet: boolean;
  secret: boolean;
  choices: string[];
  minimum: integer | null;
  maximum: integer | null;
  unused: boolean;
  problem: string | null;
}

export interface Shown {
  summary: Summary;
  markdown: string;
  transcripts: Transcript[];
}

export interface Sides {
  title: string;
  before: string;
  after: string;
}

export interface SignIn {
  id: string;
  url: string;
}

export interface SignInParams {
  url?: string | null;
  cwd?: string | null;
}

export interface Skipped {
  path: string;
  reason: string;
}

export interface Space {
  id: integer;
  name: string;
  slug: string;
  canContribute: boolean;
}

export interface Spaces {
  spaces: Space[];
  defaultSpaceId: integer | null;
  member: string | null;
}

export interface Squash {
  done: boolean;
  branch: string;
  head: string;
  commits: SquashSource[];
  message: string;
  warnings: string[];
  pushTo: string;
  question: string;
  commitHash: string;
  undo: string;
  pushed: boolean;
  pushError: string;
}

export interface SquashParams {
  commits?: string[];
  count?: integer | null;
  message?: string | null;
  push?: boolean;
  head?: string;
  yes?: boolean;
  cwd?: string | null;
}

export interface SquashSource {
  commitHash: string;
  subject: string;
  pushed: boolean;
}

export interface StatusParams {
  refresh?: boolean;
  cwd?: string | null;
}

export interface StatusSource {
  source: string;
  version: string;
  distDir: string;
  available: boolean;
}

export interface Summaries {
  total: integer;
  memories: Listed[];
  commits: CommitRow[];
  branch: string;
  trunk: string;
}

export interface SummariesParams {
  count?: integer;
  skip?: integer;
  branch?: string | null;
  range?: string | null;
  currentBranch?: boolean;
  cwd?: string | null;
}

export interface Summary {
  version: integer;
  commitHash: string;
  commitMessage: string;
  commitAuthor: string;
  commitDate: string;
  branch: string;
  generatedAt: string;
  commitType: string;
  status: "current" | "dropped" | "reverted" | "superseded" | "unmerged";
  writtenBy: "draft" | "model" | "person";
  diffStats: DiffStats;
  recap: string;
  topics: Topic[];
  children: Summary[];
  ticketId?: string;
  files?: string[];
  agents?: string[];
  conversations?: Conversation[];
  transcripts?: string[];
  transcriptEntries?: integer;
  conversationTurns?: integer;
  conversationTokens?: integer;
  conversationTokenBreakdown?: Tokens | null;
  conversationModels?: ModelUsage[];
  derivedFrom?: Link[];
  llm?: LlmCall | null;
  omitted?: string[];
  plans?: Plan[];
  notes?: Note[];
  references?: Reference[];
  summaryError?: string;
  concurrentEdits?: Summary[];
  extra?: {[key: string]: any};
}

export interface SyncParams {
  dryRun?: boolean;
  yes?: boolean;
  unattended?: boolean;
  remote?: string;
  cwd?: string | null;
}

export interface SyncResult {
  state: "preview" | "synced" | "unconfirmed";
  message: string;
  disclosure: string;
  remote: string;
  url: string;
  ref: string;
  received: integer;
  published: Published[];
  withdrawn: string[];
  forgotten: string[];
  heldBack: integer;
  skipped: Skipped[];
}

export interface SyncStatus {
  state: "failed" | "never" | "synced" | "unconfirmed";
  message: string;
  remote: string;
  lastSyncedAt: string;
}

export interface Telemetry {
  enabled: boolean;
  events: string[];
  message: string;
}

export interface TelemetryParams {
  cwd?: string | null;
}

export interface Text {
  markdown: string;
}

export interface ThemeParams {
  slug: string;
  cwd?: string | null;
}

export interface Timeline {
  slug: string;
  title: string;
  timeline: Decision[];
  overview?: string;
  earlier?: integer;
  related?: Heading[];
}

export interface TimelineParams {
  slug: string;
  limit?: integer;
  cwd?: string | null;
}

export interface Tokens {
  input: integer;
  output: integer;
  cached: integer;
}

export interface Topic {
  title: string;
  trigger: string;
  response: string;
  decisions: string;
  todo?: string;
  filesAffected?: string[];
  category?: string;
  importance?: string;
  evidence?: Evidence[];
  edited?: boolean;
}

export interface TopicCard {
  title: string;
  tags: string[];
  parts: Part[];
}

export interface TopicEdit {
  number?: integer | null;
  remove?: boolean;
  title?: string | null;
  trigger?: string | null;
  decisions?: string | null;
  response?: string | null;
  todo?: string | null;
  category?: string | null;
  importance?: string | null;
  quote?: integer[];
  unquote?: integer[];
}

export interface Transcript {
  id: string;
  agent: string;
  session: string;
  time: string;
  messages: Message[];
}

export interface TurnRef {
  key: string;
  id: string;
  why: string;
  files?: string[];
  messages?: integer;
  usage?: ModelUsage[];
}

export interface UninstallParams {
  preview?: boolean;
  cwd?: string | null;
}

export interface Uninstalled {
  repositories: string[];
  also: string[];
  kept: string[];
  problems: string[];
}

export interface Waiting {
  commitHash: string;
  stage: string;
  error: string;
  retryAt: string | null;
}

export interface WaitingNote {
  id: string;
  title: string;
  format: string;
  content: string;
  addedAt: string;
  file: string;
  pinned: boolean;
}

export interface Why {
  file: string;
  reasons: Reason[];
  omitted: integer;
  message: string;
}

export interface WhyParams {
  file: string;
  line?: integer | null;
  endLine?: integer | null;
  text?: string | null;
  limit?: integer;
  cwd?: string | null;
}

export interface Wiki {
  pages: Heading[];
  total: integer;
  unread: integer;
}

export interface WikiPage {
  page: Page;
  markdown: string;
  path: string | null;
}

export interface WikiParams {
  limit?: integer;
  skip?: integer;
  cwd?: string | null;
}
