// Generated from the control API's Rust declarations by `npm run generate`. Do not edit.

export type Acceptance = { 
/**
 * The `id` and the `version` of a held tool.
 */
id: string, version: string, };

/**
 * One row under Connections.
 */
export type Account<Form, Details> = { 
/**
 * Unique within its kind.
 */
id: string, name: string, 
/**
 * A line under the name.
 */
summary: string, 
/**
 * A word beside the name, such as "Default".
 */
badge: string | null, 
/**
 * What removing it does, in a sentence or two.
 */
removal: string, copy: CopyState | null, 
/**
 * Whether its kind's own part of the row explains the copy's problem, and offers the remedy.
 */
hasOwnNotice: boolean, 
/**
 * The form that would save it unchanged.
 */
form: Form, details: Details, };

export type AccountFinding = { 
/**
 * What was tried, such as "Reading" or "Sending".
 */
part: string | null, fault: FaultKind | null, 
/**
 * It deserves a look and may need no mending, as with an empty vault or a sleeping tablet.
 */
isWarning: boolean, message: string, 
/**
 * Values for the dialog to offer, such as a server's models or its new host key.
 */
offers: Array<string>, };

export type AgentDetail = { 
/**
 * The text with plain line feeds and no byte order mark. It is absent when the file is not text.
 */
text: string | null, 
/**
 * A save names the version that it is based on.
 */
version: string, 
/**
 * Its file is gone, and only the editor's draft is left.
 */
isRemoved: boolean, historyProblem: string | null, 
/**
 * What the editor offers after `when:`.
 */
topics: Array<AgentTopic>, id: string, file: string, description: string, state: AgentState, 
/**
 * Why it is paused or broken.
 */
reason: string | null, 
/**
 * How its switch stands. A broken agent has one too, for when its file is mended.
 */
isSwitchedOn: boolean, 
/**
 * The day's budget is spent, and its model is not free.
 */
isOutOfBudget: boolean, 
/**
 * The id of its rehearsal that is under way.
 */
rehearsing: string | null, tools: Array<string>, 
/**
 * Absent while nothing would start it.
 */
nextRunAt: number | null, lastRun: Run | null, 
/**
 * When a scheduled run was last left out, because nothing was new.
 */
lastIdleAt: number | null, 
/**
 * Why Salver cannot look for what it waits for.
 */
newsProblem: string | null, 
/**
 * The cost of its runs in the last 30 days.
 */
spendUsd: string, 
/**
 * Sorted by line.
 */
findings: Array<AgentFinding>, timetable: Timetable | null, 
/**
 * What its `when` names, in words.
 */
waitsFor: string | null, };

export type AgentDraft = { text: string, };

export type AgentEdit = { text: string, 
/**
 * The file's text when the edit began.
 */
base: string, };

/**
 * Without `edit`, the draft is discarded.
 */
export type AgentEditing = { edit: AgentEdit | null, };

export type AgentFinding = { 
/**
 * Counted from 1.
 */
line: number, severity: Severity, message: string, };

export type AgentName = { id: string, };

export type AgentPreferences = { folder: string, paused: boolean, hasModel: boolean, dailyBudgetUsd: string, maxCostUsd: string, spentTodayUsd: string, };

/**
 * Only what is given changes.
 */
export type AgentPreferencesChange = { 
/**
 * Empty for the one in the home.
 */
folder?: string, paused?: boolean, dailyBudgetUsd?: number, maxCostUsd?: number, };

export type AgentReport = { 
/**
 * Sorted by line.
 */
findings: Array<AgentFinding>, timetable: Timetable | null, 
/**
 * What its `when` names, in words.
 */
waitsFor: string | null, };

export type AgentRestore = { revision: string, basedOn: string, };

export type AgentRevision = { 
/**
 * The commit's id.
 */
id: string, 
/**
 * Git's id for the file's text, which is also what a run records.
 */
version: string, at: number, author: string, message: string, 
/**
 * The difference from the revision before.
 */
diff: Diff, 
/**
 * What restoring it would change: keys of the header, and `prompt`. Empty if there is nothing to restore.
 */
restores: Array<string>, };

/**
 * Refused as `stale` unless the file is still at the version that this is based on.
 */
export type AgentSave = { text: string, basedOn: string, };

export type AgentState = "on" | "off" | "paused" | "broken";

/**
 * A starter, as "New agent" shows it.
 */
export type AgentTemplate = { id: string, description: string, text: string, };

/**
 * A topic, as the editor offers it after `when:`.
 */
export type AgentTopic = { name: string, 
/**
 * A whole value for `when`. It includes a pattern if the topic needs one.
 */
example: string, };

export type AgentView = { id: string, file: string, description: string, state: AgentState, 
/**
 * Why it is paused or broken.
 */
reason: string | null, 
/**
 * How its switch stands. A broken agent has one too, for when its file is mended.
 */
isSwitchedOn: boolean, 
/**
 * The day's budget is spent, and its model is not free.
 */
isOutOfBudget: boolean, 
/**
 * The id of its rehearsal that is under way.
 */
rehearsing: string | null, tools: Array<string>, 
/**
 * Absent while nothing would start it.
 */
nextRunAt: number | null, lastRun: Run | null, 
/**
 * When a scheduled run was last left out, because nothing was new.
 */
lastIdleAt: number | null, 
/**
 * Why Salver cannot look for what it waits for.
 */
newsProblem: string | null, 
/**
 * The cost of its runs in the last 30 days.
 */
spendUsd: string, 
/**
 * Sorted by line.
 */
findings: Array<AgentFinding>, timetable: Timetable | null, 
/**
 * What its `when` names, in words.
 */
waitsFor: string | null, };

/**
 * Where the answer to a rehearsal's call came from.
 */
export type AnswerSource = "live" | "record" | "unrecorded" | "planned";

/**
 * Some kind's [`Connection::Form`].
 */
export type AnyForm = ConnectionTypes[keyof ConnectionTypes]['form'];

export type ApiError = { code: Code, message: string, retryable: boolean, approvalId?: string, 
/**
 * Set when this is the recorded outcome of an earlier, identical call.
 */
replayed?: boolean, 
/**
 * Paths, queries and traces: for the owner and the journal, never for a model.
 */
detail?: string, };

/**
 * What the owner picks from.
 */
export type ApiOutline = { title: string, baseUrl: string | null, operations: Array<OperationOutline>, 
/**
 * Where the document says that its key goes.
 */
credential: CredentialOutline | null, };

export type AppConnected = { app: AppStatus, changes: Array<ConfigChange>, proof: Proof, };

export type AppDisconnected = { 
/**
 * The files that held the entry.
 */
files: Array<string>, revoked: boolean, 
/**
 * Its own servers, which are in its config again.
 */
returned?: Array<string>, 
/**
 * On those of them that stay hosted too.
 */
notes?: Array<string>, };

export type AppPreview = { changes: Array<ConfigChange>, seemsRunning: boolean, };

export type AppRequest = { 
/**
 * Without it, a connected app keeps its grant, and a new one gets every server that is set up.
 */
servers?: Array<string>, 
/**
 * Only these tools of those servers. Naming servers and no tools lifts an earlier list.
 */
tools?: Array<string>, readOnly?: boolean, 
/**
 * A project's folder, for its config alone.
 */
project?: string, 
/**
 * Touches only the configs that are connected already.
 */
repair?: boolean, 
/**
 * Where the config may be, in place of where the host would look.
 */
locations?: Array<string>, };

/**
 * A server in an app's config.
 */
export type AppServer = { 
/**
 * Its name there.
 */
id: string, 
/**
 * The whole command, or the address.
 */
launch: string, 
/**
 * The names of its variables and headers.
 */
variables: Array<string>, 
/**
 * Why it stays where it is.
 */
obstacle: string | null, 
/**
 * Moving names it, so that no command runs that the owner has not seen.
 */
version: string, };

export type AppState = "notFound" | "found" | "connected" | "needsRepair";

export type AppStatus = { id: string, name: string, state: AppState, 
/**
 * Why it needs repair.
 */
problem: string | null, files: Array<string>, seemsRunning: boolean, 
/**
 * Holds its grant, and when it was last seen.
 */
client: Client | null, 
/**
 * Servers that were set up after its grant was last chosen.
 */
offered: Array<string>, 
/**
 * Whether it should be quit before its config is changed.
 */
overwrites: boolean, mostTools: number, 
/**
 * Its config in a project's folder, if it has one, and the folders that are connected.
 */
projectFile: string | null, projects: Array<string>, 
/**
 * Its own servers that were moved behind Salver.
 */
moved: Array<string>, };

/**
 * The owner's choices when applying a rehearsal.
 */
export type Applying = { 
/**
 * Effects to drop.
 */
without: Array<string>, 
/**
 * Effects to apply although they may be duplicates.
 */
despite: Array<string>, };

export type Approval = { id: string, state: ApprovalState, callId: string, chainId: string, caller: Caller, server: string, tool: string, effect: Effect, arguments: Record<string, unknown>, preview: Preview, facts: Array<Fact>, targets: Array<Target>, undoable: boolean, 
/**
 * False when it ran without a card.
 */
asked: boolean, 
/**
 * Why a tool that usually runs is asking.
 */
asksBecause: string | null, grounds: Grounds, 
/**
 * What the owner may correct while it is pending.
 */
editable: Array<Editable>, 
/**
 * Other requests on the same target that are open, unknown or just applied. Empty unless this one is pending.
 */
overlaps: Array<Overlap>, 
/**
 * Salver stopped before it could tell the caller that this is waiting, so the caller may think that it failed.
 */
callerUnaware: boolean, 
/**
 * Whether batch approval may decide it.
 */
batchable: boolean, createdAt: number, expiresAt: number, decidedAt: number | null, decidedBy: string | null, 
/**
 * The owner's words on denying it.
 */
reason: string | null, finishedAt: number | null, 
/**
 * The fresh request that was made from this one.
 */
supersededBy: string | null, output: Output | null, error: ApiError | null, };

export type ApprovalState = "pending" | "applying" | "applied" | "failed" | "unknown" | "denied" | "expired" | "withdrawn" | "stale";

export type ApprovalsWanted = { shelf?: Shelf, 
/**
 * From 1.
 */
page?: number, };

/**
 * Who or what lets a request run.
 */
export type Authority = { "type": "policy" } | { "type": "rule", rule: RuleName, 
/**
 * The rule allowed something that cannot be undone, so a repeat of the call gets this request's outcome.
 */
answersRepeats: boolean, } | { "type": "owner" } | { "type": "ownerDirectly" } | { "type": "undo", requestId: string, } | { "type": "rehearsal", chainId: string, };

export type Backtest = { terms: RuleTerms, words: string, 
/**
 * The rules whose place it would take.
 */
replaces: Array<Rule>, 
/**
 * The calls of the last 30 days by its caller to its tools.
 */
lookedAt: number, 
/**
 * How many of them it would have decided.
 */
decided: number, 
/**
 * How many of those it would have let run although the owner denied them.
 */
overruled: number, 
/**
 * The latest that it would have decided, newest first.
 */
calls: Array<PastCall>, };

export type Backup = { path: string, bytes: number, };

export type BackupDestination = { 
/**
 * Without it the desktop app asks, or else it goes among the home's backups.
 */
path?: string, };

export type Batch = { ids: Array<string>, };

/**
 * What came of one request in a batch.
 */
export type BatchItem = { id: string, applied: boolean, 
/**
 * Why it was not applied.
 */
message: string | null, };

export type Block = { "type": "text", label: string, value: string, } | { "type": "money", label: string, amount: string, currency: string | null, } | { "type": "change", label: string, from: string, to: string, } | { "type": "time", label: string, at: number, } | { "type": "lines", label: string, lines: Array<PreviewLine>, currency: string | null, } | { "type": "diff" } & Diff | { "type": "mail" } & MailPreview | { "type": "warning", text: string, };

/**
 * A tool's own error is an answer, not a failure of the request.
 */
export type CallAnswer = { callId: string, chainId: string, output: Output | null, error: ApiError | null, };

export type CallDetail = { arguments: unknown, 
/**
 * The outcome. For a call that was answered "pending", this is what came of it later.
 */
output: Output | null, error: ApiError | null, 
/**
 * What the caller was told at the time, when that was not the outcome.
 */
told: ApiError | null, id: string, seq: number, chainId: string, caller: Caller, kind: CallKind, server: string, 
/**
 * A tool's or prompt's name, or a resource's address.
 */
tool: string, effect: Effect, status: CallStatus, 
/**
 * The values of its arguments, on one short line.
 */
gist: string, startedAt: number, durationMs: number | null, 
/**
 * The request that it made or joined.
 */
approvalId: string | null, 
/**
 * Whether its change can be undone. Absent if it changed nothing.
 */
change: Reversibility | null, 
/**
 * The rule that let it run, made it ask or refused it.
 */
rule: RuleName | null, };

export type CallKind = "tool" | "resource" | "prompt" | "undo" | "owner";

/**
 * The calls at the same place in both chains.
 */
export type CallPair = { past: CallSummary | null, now: CallSummary | null, source: AnswerSource | null, isSame: boolean, };

/**
 * A call that made or joined a request follows that request, even after the caller was answered.
 */
export type CallStatus = "running" | "ok" | "error" | "pending" | "unknown" | "denied" | "expired" | "withdrawn" | "stale";

export type CallSummary = { id: string, seq: number, chainId: string, caller: Caller, kind: CallKind, server: string, 
/**
 * A tool's or prompt's name, or a resource's address.
 */
tool: string, effect: Effect, status: CallStatus, 
/**
 * The values of its arguments, on one short line.
 */
gist: string, startedAt: number, durationMs: number | null, 
/**
 * The request that it made or joined.
 */
approvalId: string | null, 
/**
 * Whether its change can be undone. Absent if it changed nothing.
 */
change: Reversibility | null, 
/**
 * The rule that let it run, made it ask or refused it.
 */
rule: RuleName | null, };

/**
 * Who makes a call. A credential establishes this, never what a client says about itself.
 */
export type Caller = { id: string, name: string, kind: CallerKind, };

export type CallerFigures = { caller: Caller, days: Array<DayFigures>, };

export type CallerKind = { "type": "owner" } | { "type": "stdio" } | { "type": "client" } | { "type": "agent", agentId: string, } | { "type": "rehearsal", agentId: string, };

export type ChainListing = { 
/**
 * By the ids of the chains that are runs.
 */
runs: { [key in string]: RunOutline }, 
/**
 * By their latest matching call. Under a filter, a chain can come again on a later page.
 */
items: Array<ChainSummary>, 
/**
 * The `before` of the next page.
 */
next: number | null, };

export type ChainSummary = { id: string, caller: Caller, 
/**
 * Grouped by connection and timing, because the caller named no conversation.
 */
inferred: boolean, startedAt: number, lastAt: number, callCount: number, errorCount: number, pendingCount: number, 
/**
 * The latest calls, oldest first. Under a filter, the latest that match it.
 */
recent: Array<CallSummary>, };

export type Client = { id: string, name: string, 
/**
 * What cards and Activity call it: its app's name, or else its own.
 */
title: string, 
/**
 * The servers that were set up when the grant was last chosen. Any other is new, so the owner can be offered to
 * add it.
 */
considered: Array<string>, createdAt: number, 
/**
 * This is accurate to a minute.
 */
lastSeenAt: number | null, servers: Array<string>, 
/**
 * When set, only these tools of those servers.
 */
tools?: Array<string>, 
/**
 * When true, only the tools that change no user data.
 */
readOnly?: boolean, 
/**
 * Agents that the holder may start.
 */
triggers: Array<string>, };

export type Code = "invalid_arguments" | "unknown_tool" | "currency_needed" | "not_found" | "conflict" | "too_large" | "unauthorized" | "not_granted" | "not_set_up" | "denied_by_policy" | "paused" | "pending_approval" | "in_progress" | "denied" | "expired" | "withdrawn" | "stale" | "held" | "blocked" | "outcome_unknown" | "cancelled" | "interrupted" | "unavailable" | "upstream_error" | "internal";

export type Comparison = { pairs: Array<CallPair>, 
/**
 * The first pair whose calls differ in tool or arguments.
 */
partsAt: number | null, };

/**
 * What has the argument that is being completed.
 */
export type Completing = { "type": "prompt", name: string, } | { "type": "template", uri: string, };

export type Completion = { of: Completing, argument: string, typed: string, };

export type ConfigAction = "create" | "add" | "replace" | "keep";

/**
 * What connecting does to one file. It shows no other entry, since those may hold keys.
 */
export type ConfigChange = { file: string, action: ConfigAction, entry: StdioEntry, 
/**
 * The entry in the file's own syntax.
 */
snippet: string, 
/**
 * The JSON of the entry that gives way.
 */
replaces: string | null, 
/**
 * Set once the change is made.
 */
backup: string | null, };

export type ConnectionKind = { id: KindId, words: ConnectionWords, };

export type ConnectionTypes = {
  "shop": { form: ShopForm, details: null },
  "order-system": { form: OrderSystemForm, details: null },
  "vault": { form: VaultForm, details: VaultDetails },
  "meaning": { form: MeaningForm, details: MeaningDetails },
  "mail": { form: MailForm, details: MailDetails },
  "contacts": { form: ContactsForm, details: null },
  "remarkable": { form: TabletForm, details: TabletDetails },
  "model": { form: ModelForm, details: ModelDetails },
  "telegram": { form: TelegramForm, details: TelegramDetails },
};

/**
 * How a kind of connection is spoken of.
 */
export type ConnectionWords = { 
/**
 * Its section's heading, such as "Mail".
 */
title: string, 
/**
 * The name of its list, such as "Mail accounts".
 */
list: string, 
/**
 * Follows "Add".
 */
noun: string, 
/**
 * Shown while there is none.
 */
whenEmpty: string, 
/**
 * How the names of its checks in `salver doctor` begin.
 */
check: string, 
/**
 * Whether there can be more than one.
 */
hasMany: boolean, 
/**
 * The server whose data events concern it.
 */
server: string | null, 
/**
 * Set when it keeps a local copy.
 */
copy: CopyWords | null, };

export type ContactsForm = { url: string, username?: string, 
/**
 * Without it, the stored one stays, unless the server changes.
 */
password?: string, caFile?: string, };

/**
 * Binary `data` is base64.
 */
export type Content = { "type": "text", text: string, } | { "type": "image", data: string, mediaType: string, } | { "type": "audio", data: string, mediaType: string, } | { "type": "textResource", uri: string, mediaType: string, text: string, } | { "type": "binaryResource", uri: string, mediaType: string, data: string, } | { "type": "reply", part: Content, };

/**
 * How a local copy stands against its server.
 */
export type CopyState = { 
/**
 * The account.
 */
id: string, items: number, 
/**
 * What the running or failed sync has still to copy.
 */
missing: number, 
/**
 * When it last held all that the server did.
 */
syncedAt: number | null, isSyncing: boolean, 
/**
 * Why the last sync failed.
 */
problem: string | null, };

export type CopyWords = { 
/**
 * What a copy holds, such as "message".
 */
item: string, 
/**
 * What a sync fetches, where that is something else, such as "file".
 */
fetched: string | null, };

export type CredentialOutline = { isInQuery: boolean, name: string, prefix: string | null, };

/**
 * The currencies of a server's records, leaving out samples.
 */
export type Currencies = { 
/**
 * Each is a code in capitals, or "none".
 */
codes: Array<string>, 
/**
 * False when there are no records yet, or when Salver has seen only some of them.
 */
isComplete: boolean, 
/**
 * The server has sample records and no others.
 */
onlySamples: boolean, };

export type DayFigures = { calls: number, 
/**
 * Failed calls and failed runs together.
 */
failures: number, spendUsd: string, };

export type Denial = { reason?: string, };

export type DesktopInfo = { 
/**
 * Whether the desktop app is running for this home.
 */
attached: boolean, startAtLogin: boolean, };

/**
 * One line of the stream that the shell holds open.
 */
export type DesktopMessage = { "type": "request", id: string, request: DesktopRequest, } | { "type": "stopping" };

export type DesktopRequest = { "type": "openWindow" } | { "type": "startsAtLogin" } | { "type": "setStartAtLogin", on: boolean, } | { "type": "pickSavePath", suggestedName: string, } | { "type": "pickFolder" } | { "type": "openFolder", path: string, };

export type Diff = { 
/**
 * The name of what changes, such as a file's path.
 */
label: string, added: number, removed: number, hunks: Array<Hunk>, 
/**
 * Changed lines that are left out for length.
 */
omitted: number, };

export type DocumentContents = { document: TabletDocument, pages: Array<ListedPage>, };

export type DocumentKind = "notebook" | "pdf" | "epub";

/**
 * An argument that the owner may correct on the card.
 */
export type Editable = { name: string, label: string, 
/**
 * The value that the change will use, which may be a default that the arguments did not give.
 */
value: string, isLong: boolean, 
/**
 * Another argument that says the same in another form. It is removed when only this one is corrected.
 */
replaces: string | null, 
/**
 * If there are any, the owner chooses how many of each, and the value is the JSON of a list of `{lineId, quantity}`.
 */
lines: Array<EditableLine>, };

export type EditableLine = { id: string, name: string, quantity: number, most: number, };

/**
 * What a tool does to the user's data, which sets its default policy.
 */
export type Effect = "read" | "write" | "destructive";

export type EffectState = "planned" | "stale" | "applying" | "applied" | "undone" | "failed" | "unknown" | "dropped";

/**
 * An export that goes along with a change.
 */
export type Enclosure = { id: string, name: string, mediaType: string, size: number, };

export type Event = { "type": "reset" } | { "type": "call", id: string, chainId: string, } | { "type": "chain", chainId: string, } | { "type": "approval", id: string, state: ApprovalState, } | { "type": "busy", busy: boolean, } | { "type": "catalog" } | { "type": "clients" } | { "type": "rules" } | { "type": "settings" } | { "type": "data", server: string, } | { "type": "notification", title: string, body: string, };

/**
 * What a tool finds when it looks for an effect whose outcome is unknown. The owner still decides.
 */
export type Evidence = { happened: boolean, 
/**
 * What was found and where, in a sentence.
 */
words: string, };

export type Export = { id: string, name: string, mediaType: string, size: number, path: string, server: string, callId: string, chainId: string, createdAt: number, };

export type ExportedPage = { exportId: string, pageId: string, pageNumber: number, chainId: string, exportedAt: number, };

/**
 * What rules and totals can know about a plan.
 */
export type Fact = { "type": "amount", amount: string, currency: string | null, } | { "type": "sample" } | { "type": "path", path: string, } | { "type": "root", folder: string, } | { "type": "recipient", address: string, } | { "type": "host", host: string, };

export type FaultKind = "unreachable" | "certificate" | "hostKey" | "wrongPassword" | "oauthNeeded" | "busy" | "refused" | "settings" | "local";

export type FollowUpView = { on: boolean, 
/**
 * How many outcomes wait for a follow-up.
 */
waiting: number, 
/**
 * What those wait for, in words that fit after "It starts".
 */
starts: string | null, };

export type FollowedOutcome = { approvalId: string, state: ApprovalState, };

/**
 * An earlier run that a run continues.
 */
export type FollowedRun = { runId: string, chainId: string, outcomes: Array<FollowedOutcome>, };

/**
 * The exported pages of one document.
 */
export type GalleryBook = { 
/**
 * The document's.
 */
id: string, name: string, folder: string, pageCount: number, coverExportId: string, exportedAt: number, };

/**
 * What a caller may use. It is a fixed list, so setting up a new server widens no grant.
 */
export type Grant = { servers: Array<string>, 
/**
 * When set, only these tools of those servers.
 */
tools?: Array<string>, 
/**
 * When true, only the tools that change no user data.
 */
readOnly?: boolean, 
/**
 * Agents that the holder may start.
 */
triggers: Array<string>, };

/**
 * Why a request ran or asked, beyond its tool's policy, and what the owner changed in it.
 */
export type Grounds = { 
/**
 * The rule that let it run, or that made it ask.
 */
rule: RuleName | null, 
/**
 * Why that rule asks.
 */
because: string | null, 
/**
 * The outside text that keeps it from running by itself, latest first.
 */
read: Array<OutsideReading>, 
/**
 * What the call would damage if that text has misled its caller. Absent when the risk is only where it sends.
 */
harm: string | null, 
/**
 * A warning that the person whom it is for is not among those whose messages its caller acts on.
 */
doubt: string | null, 
/**
 * When that text stops counting against a client's other conversations.
 */
distrustedUntil: number | null, 
/**
 * The owner's corrections, by argument.
 */
edits: { [key in string]: string }, 
/**
 * The chain of the rehearsal that planned it. This is where that kind of authority is stored.
 */
rehearsal: string | null, };

/**
 * A tool that waits for the owner to see how it has changed.
 */
export type HeldTool = { 
/**
 * The server's own name for it. Empty for the server's instructions.
 */
id: string, 
/**
 * Accepting names it, so that a later change is not accepted unseen.
 */
version: string, isNew: boolean, diff: Diff, };

export type HighlightedPassage = { text: string, color: string, };

export type HostKey = { fingerprint: string, };

export type HostedKind = "command" | "url" | "openapi";

export type HostedServer = { id: string, title: string, state: HostedState, pid: number | null, problem: string | null, 
/**
 * The problem is that its address answered 401: it has no key, or a wrong one.
 */
needsKey: boolean, tools: number, held: Array<HeldTool>, 
/**
 * What was left out, and why.
 */
notes: Array<string>, 
/**
 * These are `null` while its settings are wrong.
 */
kind: HostedKind | null, launch: string | null, settings: HostedSettings | null, };

export type HostedSettings = { title?: string | null, command?: string | null, args?: Array<Supplied> | null, cwd?: string | null, env?: { [key in string]: Supplied } | null, 
/**
 * With a key in it, this is a secret whose prefix is the start of the address.
 */
url?: Supplied | null, openapi?: string | null, base_url?: string | null, 
/**
 * By operationId, or as `GET /path`. Without it, all.
 */
operations?: Array<string> | null, headers?: { [key in string]: Supplied } | null, query?: { [key in string]: Supplied } | null, ca_file?: string | null, timeout_seconds?: number | null, };

export type HostedState = "idle" | "starting" | "running" | "failed" | "off";

export type Hunk = { 
/**
 * Line numbers, from 1.
 */
oldStart: number, newStart: number, 
/**
 * Each starts with a space, `+` or `-`, and has no line ending.
 */
lines: Array<string>, };

export type ImportChoice = { label: string, option: ImportOption, value: string, };

/**
 * Spelled as on the command line.
 */
export type ImportOption = "encoding" | "sheet" | "column" | "date-format" | "decimal" | "currency" | "status" | "repeats" | "zone" | "refunds" | "charges" | "remembered";

export type ImportPicker = { 
/**
 * What is being chosen. No two pickers of a file share it.
 */
label: string, choices: Array<ImportChoice>, 
/**
 * The index of the choice in force.
 */
chosen: number | null, };

export type ImportProblem = { 
/**
 * As a spreadsheet numbers it.
 */
row: number | null, message: string, 
/**
 * `null` when the file itself must be corrected.
 */
picker: ImportPicker | null, };

export type ImportReport = { 
/**
 * False for a dry run, and whenever there are problems.
 */
imported: boolean, problems: Array<ImportProblem>, 
/**
 * How many more there are than are listed.
 */
moreProblems: number, added: number, updated: number, unchanged: number, 
/**
 * Whose export the file is, such as "Shopify's orders".
 */
recognised: string | null, 
/**
 * The choices that were taken from an earlier file with the same headers, each as its option and value.
 */
remembered: Array<string>, 
/**
 * The headers of the columns that are not kept, since they may hold card or bank details.
 */
columnsLeftOut: Array<string>, 
/**
 * Choices that need no answer, but that the owner should see.
 */
offers: Array<ImportPicker>, 
/**
 * What was left out, joined or kept, in sentences.
 */
notes: Array<string>, 
/**
 * The column that each field is read from, and other choices that have a default.
 */
columns: Array<ImportPicker>, 
/**
 * The file's first orders, as they are stored.
 */
firstOrders: Array<Order>, };

export type ImportedFile = { name: string, };

export type IssuedClient = { 
/**
 * Shown this once.
 */
token: string, 
/**
 * Where to use it.
 */
url: string, id: string, name: string, 
/**
 * What cards and Activity call it: its app's name, or else its own.
 */
title: string, 
/**
 * The servers that were set up when the grant was last chosen. Any other is new, so the owner can be offered to
 * add it.
 */
considered: Array<string>, createdAt: number, 
/**
 * This is accurate to a minute.
 */
lastSeenAt: number | null, servers: Array<string>, 
/**
 * When set, only these tools of those servers.
 */
tools?: Array<string>, 
/**
 * When true, only the tools that change no user data.
 */
readOnly?: boolean, 
/**
 * Agents that the holder may start.
 */
triggers: Array<string>, };

/**
 * Every part that is given must match.
 */
export type JournalFilter = { 
/**
 * Words that must all occur in a call's name, arguments or result, in any case.
 */
search?: string, chainId?: string, callerId?: string, server?: string, status?: CallStatus, 
/**
 * Selects the next page: only calls with a lower `seq` than this.
 */
before?: number, limit?: number, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

/**
 * Some kind's [`Connection::ID`].
 */
export type KindId = keyof ConnectionTypes;

export type ListedPage = { id: string, 
/**
 * A page with nothing of the owner's on it has none.
 */
changedAt: number | null, 
/**
 * Whether its latest export shows what is written on it now. A page that was never exported has none.
 */
isExportCurrent: boolean | null, };

export type MailDetails = { 
/**
 * It has no OAuth sign-in, or one that is refused.
 */
needsSignIn: boolean, };

export type MailEndpoint = { host: string, port?: number, security?: MailSecurity, 
/**
 * In place of the account's.
 */
username?: string, };

/**
 * What the form shows. Settings that it has no field for stay as they are.
 */
export type MailFields = { name: string, address: string, displayName?: string, username?: string, imap?: MailEndpoint, smtp?: MailEndpoint, usesSendgrid: boolean, 
/**
 * Set for OAuth.
 */
clientId?: string, provider?: OAuthProvider, tenant?: string, caFile?: string, folders?: Array<string>, };

/**
 * A secret that is left out stays, as long as it would go to the same server.
 */
export type MailForm = { 
/**
 * The name of the account that is being edited.
 */
replaces?: string, fields: MailFields, password?: string, clientSecret?: string, sendgridKey?: string, };

/**
 * A message as its recipients will get it.
 */
export type MailPreview = { from: string, to: Array<string>, cc: Array<string>, bcc: Array<string>, subject: string, text: string, html: string | null, attachments: Array<Enclosure>, };

export type MailSecurity = "tls" | "starttls" | "none";

export type MeaningDetails = { stage: MeaningStage, 
/**
 * Whether the model is in memory.
 */
isLoaded: boolean, };

export type MeaningForm = { 
/**
 * Where the model is. Without it, the model is downloaded.
 */
folder?: string, };

export type MeaningStage = { "type": "starting" } | { "type": "downloading", done: number, total: number, } | { "type": "indexing", done: number, total: number, } | { "type": "ready", notes: number, } | { "type": "failed", problem: string, };

export type ModelApi = "anthropic" | "openai";

export type ModelDetails = { hasKey: boolean, };

export type ModelForm = { 
/**
 * Absent for the provider of `[model]` itself.
 */
name?: string, 
/**
 * Refuses to take the place of a provider that has this name.
 */
isNew?: boolean, 
/**
 * Whether agents that name no model use it. Without it, that stays as it is.
 */
isDefault?: boolean, api?: ModelApi, baseUrl: string, model: string, 
/**
 * Without it, the key that the settings point to stays, unless the address changes.
 */
key?: string, workspaceId?: string, contextTokens?: number, maxReplyTokens?: number, 
/**
 * For `model`, in place of the built-in one.
 */
price?: ModelPrice, };

/**
 * What one provider offers. Each model is written as an agent's `model` must name it.
 */
export type ModelOffer = { 
/**
 * Empty for the provider of `[model]` itself.
 */
provider: string, address: string, 
/**
 * Whether agents that name no model use it.
 */
isDefault: boolean, 
/**
 * Its default model comes first.
 */
models: Array<string>, 
/**
 * Why its list could not be read.
 */
problem: string | null, };

/**
 * US dollars for a million tokens.
 */
export type ModelPrice = { input: string, output: string, };

export type NewAgent = { id: string, template: string, };

export type NewClient = { name: string, 
/**
 * Without it, every server that is set up now.
 */
grant?: Grant, };

export type NewRun = { input?: JsonValue, };

export type NewSecret = { value: string, 
/**
 * The sender has found a keychain, so a host that finds none must not use the file.
 */
keychainSeen?: boolean, };

/**
 * It is stored, so later versions must still read it.
 */
export type Notepad = { text: string, 
/**
 * A run that had read outside text wrote in it. A run that is given it has then read outside text too.
 */
isOutsideText: boolean, writtenAt: number | null, 
/**
 * The chain of the run that wrote it. Absent if the owner did.
 */
chainId: string | null, };

/**
 * Refused as `stale` unless the notepad still has the text that this is based on.
 */
export type NotepadEdit = { text: string, basedOn: string, 
/**
 * The owner has read all of the text and vouches for it, so it no longer counts as outside text.
 */
isChecked?: boolean, };

/**
 * Refused as `stale` unless the notepad still has the text that this is based on.
 */
export type NotepadRevert = { basedOn: string, };

export type NotepadView = { 
/**
 * What it held before its last change.
 */
previous: Notepad | null, mostCharacters: number, text: string, 
/**
 * A run that had read outside text wrote in it. A run that is given it has then read outside text too.
 */
isOutsideText: boolean, writtenAt: number | null, 
/**
 * The chain of the run that wrote it. Absent if the owner did.
 */
chainId: string | null, };

export type Numbered = { seq: number, event: Event, };

export type OAuthProvider = "google" | "microsoft";

export type OperationOutline = { id: string, route: string, summary: string, onlyReads: boolean, obstacle: string | null, };

export type Order = { 
/**
 * The order number.
 */
id: string, customer: string, status: OrderStatus, amount: string, 
/**
 * The part of the amount that imports say was refunded. Salver's own tickets are counted apart.
 */
refundedInShop: string, 
/**
 * An ISO 4217 code.
 */
currency: string | null, createdAt: number, sample: boolean, 
/**
 * The address of the live backend that it is from.
 */
source?: string, details: OrderParticulars, };

export type OrderBackend = { name: string, url: string, 
/**
 * The names of the secrets that go to it.
 */
secrets: Array<string>, refunds: boolean, };

export type OrderBalance = { 
/**
 * The shop's own refunds, and the tickets that are open or paid. It is never more than the order's amount.
 */
refunded: string, 
/**
 * The most that a new ticket can be for. It is zero when the order's status bars refunds.
 */
refundable: string, 
/**
 * One for each of the order's items, in their order.
 */
lines: Array<OrderLineBalance>, };

export type OrderCurrencySummary = { 
/**
 * It is `null` for the orders that name none.
 */
currency: string | null, 
/**
 * Orders at their whole amounts, before refunds. CLOSED orders that have no refund are left out.
 */
sales: OrderTotal, refunds: OrderRefundTotals, 
/**
 * Their amounts add up to `sales` and `refunds`. Days and months are oldest first, and other groups are largest first.
 */
groups: Array<OrderGroup>, };

export type OrderDetails = { order: Order, 
/**
 * Newest first.
 */
tickets: Array<Ticket>, balance: OrderBalance, };

export type OrderGroup = { 
/**
 * A day (2026-05-31), a month (2026-05), a status, a reason code, or a product's or a customer's name. A group that
 * is none of these has a name in brackets, such as "(no reason code)".
 */
name: string, 
/**
 * A product's SKU, or a customer's mail address.
 */
id?: string, 
/**
 * It is absent in groups by reason, since a sale has none.
 */
sales?: OrderTotal, refunds: OrderRefundTotals, 
/**
 * In groups by product.
 */
unitsSold?: number, unitsRefunded?: number, 
/**
 * In groups by reason: the words that were given for the largest refunds.
 */
examples?: Array<string>, };

export type OrderGrouping = "day" | "month" | "status" | "product" | "customer" | "reason";

/**
 * One line of an order.
 */
export type OrderItem = { 
/**
 * Tickets refer to a line by this, so it stays the same for as long as the order has the line.
 */
lineId: string, name: string, sku?: string, quantity: number, 
/**
 * The price of one, before discounts.
 */
unitPrice?: string, 
/**
 * The discount on the whole line, as a positive sum.
 */
discount?: string, 
/**
 * What the buyer paid for the whole line, after all discounts and with tax, where the shop says so.
 */
paid?: string, 
/**
 * How many the shop says that it has refunded. Salver's own tickets are counted apart.
 */
refundedInShop?: number, };

export type OrderLineBalance = { refundedQuantity: number, quantityLeft: number, 
/**
 * What the buyer paid for the units that are left. It is `null` if the order does not say.
 */
paidForRest: string | null, };

export type OrderParticulars = { email?: string, phone?: string, 
/**
 * Where it goes, on one line and with its postcode.
 */
address?: string, items?: Array<OrderItem>, 
/**
 * The part of the order's amount that paid for delivery.
 */
shipping?: string, 
/**
 * All of the tax, whether or not the prices include it.
 */
tax?: string, 
/**
 * All discounts as a positive sum, those on single lines included.
 */
discount?: string, tracking?: string, 
/**
 * An imported file's other columns, by their headers.
 */
other?: Record<string, string>, 
/**
 * The refunds that a live shop lists. It is absent where only their total is known.
 */
refunds?: Array<ShopRefund>, };

export type OrderRefundTotals = { 
/**
 * Agreed, and not paid yet.
 */
open: OrderTotal, paid: OrderTotal, together: OrderTotal, };

export type OrderStatus = "PAID" | "SHIPPED" | "REFUNDING" | "CLOSED";

export type OrderSummary = { since?: string, before?: string, groupBy: OrderGrouping, 
/**
 * The one with the most orders comes first. The list is empty if the period has no order and no refund.
 */
currencies: Array<OrderCurrencySummary>, 
/**
 * What was left out or assumed, in sentences.
 */
notes: Array<string>, };

export type OrderSummaryWanted = { 
/**
 * A date or a time, such as 2026-05-01.
 */
since?: string, 
/**
 * Exclusive.
 */
before?: string, 
/**
 * One of day, month, status, product, customer and reason (the default).
 */
groupBy?: string, };

export type OrderSystemForm = { 
/**
 * The whole file.
 */
text: string, 
/**
 * What was typed for its secrets, by their names.
 */
keys?: Record<string, string>, };

export type OrderTotal = { count: number, amount: string, };

export type OrdersPage<Item> = { items: Array<Item>, page: number, size: number, total: number, 
/**
 * What the list leaves out.
 */
note?: string, };

export type OrdersWanted = { 
/**
 * Words from an order's number, customer, mail address, phone, address or items. Tickets are not searched.
 */
search?: string, status?: string, 
/**
 * A date or a time, such as 2026-05-01.
 */
since?: string, 
/**
 * Exclusive.
 */
before?: string, 
/**
 * For tickets: only those of this order.
 */
orderNo?: string, page?: number, };

export type Output = { content: Array<Content>, 
/**
 * The tool found nothing, so the answer holds no outside text, whatever the tool's traits say.
 */
isEmpty?: boolean, };

/**
 * One occasion on which a caller was given outside text.
 */
export type OutsideReading = { 
/**
 * What was read, for people: "Read a message: em_3f9a".
 */
what: string, at: number, server: string, 
/**
 * The chain that read it. That may be another chain, which passed it on.
 */
chainId: string, callId: string | null, };

export type Overlap = { id: string, state: ApprovalState, callerName: string, title: string, 
/**
 * The label of the shared target.
 */
target: string, };

export type Overview = { 
/**
 * This machine's midnights, oldest first. Every list of figures has one for each.
 */
days: Array<number>, all: Array<DayFigures>, 
/**
 * The busiest comes first. An agent's rehearsals count as its own.
 */
callers: Array<CallerFigures>, };

export type OverviewSpan = { days?: number, };

/**
 * Stored with each export, so later versions must still read it.
 */
export type PageWords = { paragraphs: Array<TypedParagraph>, highlights: Array<HighlightedPassage>, warnings: Array<string>, };

export type PairedPerson = { 
/**
 * Telegram's number for them. Only this is checked, since anyone can take any name.
 */
id: number, 
/**
 * As it was when they paired.
 */
name: string, username: string | null, pairedAt: number, 
/**
 * Why their cards cannot be sent.
 */
problem: string | null, };

export type PastCall = { id: string, headline: string, at: number, 
/**
 * What became of it.
 */
state: ApprovalState, verdict: Policy, };

export type PhonePairing = { code: string, 
/**
 * The bot's user name, without the @.
 */
bot: string, 
/**
 * Opens the chat with the bot, where Start sends the code.
 */
link: string, expiresAt: number, };

export type PictureSize = { thumbnail?: boolean, };

export type Policy = "allow" | "ask" | "deny";

export type PolicyChange = { 
/**
 * `null` goes back to the tool's default.
 */
policy: Policy | null, };

export type Preferences = { file: string, port: number, paused: boolean, holdSeconds: number, expireHours: number, distrustMinutes: number, 
/**
 * 0 keeps everything.
 */
keepDays: number, 
/**
 * Of the journal. 0 for no limit.
 */
maxMegabytes: number, theme: Theme, firstRunDone: boolean, };

/**
 * Only what is given changes.
 */
export type PreferencesChange = { port?: number, paused?: boolean, holdSeconds?: number, expireHours?: number, distrustMinutes?: number, keepDays?: number, maxMegabytes?: number, theme?: Theme, firstRunDone?: boolean, };

export type Preview = { 
/**
 * What will be done: "Refund 399.00".
 */
title: string, 
/**
 * What it will be done to, in one line: "张伟 · SO20261027001".
 */
subject: string, blocks: Array<Block>, 
/**
 * Making the change pays someone, which the card says again beside its Approve button.
 */
movesMoney?: boolean, };

export type PreviewLine = { name: string, 
/**
 * A short code beside the name, such as a SKU.
 */
code: string | null, quantity: number, 
/**
 * How many there are in all.
 */
outOf: number, 
/**
 * For all of `quantity`.
 */
amount: string | null, };

export type Prompt = { name: string, title: string, description: string, arguments: Array<PromptArgument>, };

export type PromptArgument = { name: string, description: string, required: boolean, };

export type Proof = { "outcome": "passed", tools: number, } | { "outcome": "failed", cause: string, };

export type Provenance = { 
/**
 * By a change's id: the run that made it, or the rehearsal that planned it.
 */
runs: { [key in string]: Run }, 
/**
 * What the name was taken to mean.
 */
things: Array<string>, 
/**
 * Newest first.
 */
changes: Array<Traced>, size: number, total: number, };

export type ProvenanceWanted = { of: string, 
/**
 * From 1.
 */
page?: number, };

export type Purge = { customer: string, 
/**
 * Only counts.
 */
dryRun: boolean, };

export type Purged = { calls: number, exports: number, 
/**
 * Fetched pages and responses.
 */
captures: number, 
/**
 * By sort, such as "orders". These lose the name, and keep their amounts.
 */
records: { [key in string]: number }, 
/**
 * Calls that stay, because they are running or their requests are still in the Inbox.
 */
kept: number, 
/**
 * Other customers whose names hold this one. They stay.
 */
namesakes: Array<string>, };

export type Readiness = { "state": "ready" } | { "state": "off" } | { "state": "notSetUp", hint: string, };

export type ReasonCode = "DAMAGED" | "DEFECTIVE" | "WRONG_ITEM" | "NOT_AS_DESCRIBED" | "NOT_RECEIVED" | "LATE" | "CHANGED_MIND" | "DUPLICATE" | "FRAUD" | "GOODWILL" | "OTHER";

/**
 * Some units of one line of an order, as they were when the refund was approved.
 */
export type RefundLine = { lineId: string, name: string, sku: string | null, quantity: number, 
/**
 * What the buyer paid for them. The ticket's own amount may be another.
 */
amount: string | null, };

export type RefundState = "recorded" | "pending" | "paid" | "failed";

export type Refunds = { tickets: OrdersPage<Ticket>, 
/**
 * Orders that came as REFUNDING. They count as open refunds, though no ticket tracks them.
 */
withoutTicket: OrdersPage<Order>, };

export type Rehearsal = { effects: Array<RehearsedEffect>, fetches: Array<RehearsalFetch>, comparison: Comparison | null, id: string, seq: number, agentId: string, chainId: string, status: RunStatus, cause: RunCause, 
/**
 * Who triggered it.
 */
startedBy: string | null, input: unknown, createdAt: number, startedAt: number | null, endedAt: number | null, 
/**
 * Git's id for the text of the file that it used.
 */
version: string | null, model: string | null, tools: Array<string>, turnCount: number, usage: Usage, 
/**
 * Absent when the model has no price, or was never asked.
 */
costUsd: string | null, 
/**
 * Why it did not succeed.
 */
message: string | null, 
/**
 * The model's last words.
 */
summary: string, 
/**
 * What it was told is new.
 */
news: Array<RunNews>, 
/**
 * The runs whose outcomes it was told, so that it could finish their work.
 */
follows: Array<FollowedRun>, 
/**
 * For a follow-up: how many follow-ups in a row it makes.
 */
round: number, 
/**
 * For a rehearsal: the past run whose record answers its reads.
 */
against: string | null, };

/**
 * A call that really went to another machine during a rehearsal.
 */
export type RehearsalFetch = { 
/**
 * The id of the call.
 */
id: string, preview: Preview, };

/**
 * What the owner asks a rehearsal to use.
 */
export type RehearsalWish = { 
/**
 * A text to rehearse in place of the saved file, which then need not exist.
 */
text?: string, 
/**
 * The id of a past run. The rehearsal gets that run's time, input and news, and the answers to its reads.
 */
against?: string, input?: unknown, };

export type RehearsedEffect = { 
/**
 * The call that planned it.
 */
id: string, tool: string, preview: Preview, undoable: boolean, 
/**
 * Whether a real run would have waited for the owner.
 */
wouldAsk: boolean, asksBecause: string | null, grounds: Grounds, state: EffectState, 
/**
 * Why it was not applied, or what to know before applying it.
 */
message: string | null, 
/**
 * Something else has changed the same thing, so it is applied only if the owner insists.
 */
mayRepeat: boolean, 
/**
 * The owner's own choice, where it differs from the default of applying all but possible duplicates.
 */
tick: boolean | null, 
/**
 * The chain in which it was applied.
 */
appliedIn: string | null, };

export type Reminder = { id: string, callerId: string, callerName: string, title: string, body: string, at: number, };

export type Resolution = { happened: boolean, };

/**
 * A resource, or with `{name}` parts in its `uri` a template for many.
 */
export type Resource = { uri: string, name: string, description: string, mediaType: string, };

export type ResourceRead = { uri: string, };

export type Resume = { 
/**
 * The last `seq` that was seen. Without it, or when it is too old, the stream starts with `reset`.
 */
after?: number, };

/**
 * Whether a change that was made can be taken back.
 */
export type Reversibility = "undoable" | "undone" | "irreversible";

export type Rule = { id: string, words: string, terms: RuleTerms, isOn: boolean, 
/**
 * Why Salver switched it off, until the owner edits, switches or removes it.
 */
notice: string | null, createdAt: number, createdBy: string, 
/**
 * What has counted towards it in the last 24 hours.
 */
used: RuleUse, };

export type RuleLimit = "amount" | "folders" | "recipients" | "hosts";

export type RuleName = { id: string, words: string, };

export type RuleProposal = { terms: RuleTerms, 
/**
 * Whether these are the terms of a rule that exists, with a higher limit.
 */
raises: boolean, };

/**
 * The context in which a rule's terms are saved.
 */
export type RuleSaving = { 
/**
 * The request that the owner will approve once the rule is saved.
 */
approval?: string, };

/**
 * A rule that allows needs every fact of a plan to be within its limits. One that asks or denies needs just one fact
 * of each kind that it names. A misspelt limit would widen a rule, so unknown names are refused.
 */
export type RuleTerms = { verdict: Policy, 
/**
 * The caller that the rule is for. Absent for anyone.
 */
callerId: string | null, server: string, 
/**
 * Absent for every tool of the server that changes something or sends outside.
 */
tool: string | null, 
/**
 * A rule allows up to this, and asks or denies above it.
 */
amount: string | null, 
/**
 * The most that it allows in any 24 hours.
 */
dailyAmount: string | null, 
/**
 * A code, "none" for amounts that name no currency, or "any". Amounts are given one when the rule is saved.
 */
currency: string | null, 
/**
 * The rule holds for sample data, and says nothing about real data.
 */
samplesOnly: boolean, dailyCalls: number | null, 
/**
 * The folder from which `folders` start. Absent for any.
 */
root: string | null, folders: Array<string>, 
/**
 * Addresses and domains.
 */
recipients: Array<string>, hosts: Array<string>, 
/**
 * The verdict on calls outside the limits of a rule that allows. Absent leaves them to other rules and to policy.
 */
otherwise: Policy | null, 
/**
 * Allows even a call that its tool wants the owner to see.
 */
despiteCautions: boolean, 
/**
 * Allows a call that names no recipient or host even after outside text.
 */
despiteOutsideText: boolean, expiresAt: number | null, };

export type RuleUse = { calls: number, amount: string, };

export type Run = { id: string, seq: number, agentId: string, chainId: string, status: RunStatus, cause: RunCause, 
/**
 * Who triggered it.
 */
startedBy: string | null, input: unknown, createdAt: number, startedAt: number | null, endedAt: number | null, 
/**
 * Git's id for the text of the file that it used.
 */
version: string | null, model: string | null, tools: Array<string>, turnCount: number, usage: Usage, 
/**
 * Absent when the model has no price, or was never asked.
 */
costUsd: string | null, 
/**
 * Why it did not succeed.
 */
message: string | null, 
/**
 * The model's last words.
 */
summary: string, 
/**
 * What it was told is new.
 */
news: Array<RunNews>, 
/**
 * The runs whose outcomes it was told, so that it could finish their work.
 */
follows: Array<FollowedRun>, 
/**
 * For a follow-up: how many follow-ups in a row it makes.
 */
round: number, 
/**
 * For a rehearsal: the past run whose record answers its reads.
 */
against: string | null, };

export type RunCause = "schedule" | "catchUp" | "owner" | "trigger" | "event" | "followUp" | "rehearsal";

export type RunDetail = { turns: Array<Turn>, id: string, seq: number, agentId: string, chainId: string, status: RunStatus, cause: RunCause, 
/**
 * Who triggered it.
 */
startedBy: string | null, input: unknown, createdAt: number, startedAt: number | null, endedAt: number | null, 
/**
 * Git's id for the text of the file that it used.
 */
version: string | null, model: string | null, tools: Array<string>, turnCount: number, usage: Usage, 
/**
 * Absent when the model has no price, or was never asked.
 */
costUsd: string | null, 
/**
 * Why it did not succeed.
 */
message: string | null, 
/**
 * The model's last words.
 */
summary: string, 
/**
 * What it was told is new.
 */
news: Array<RunNews>, 
/**
 * The runs whose outcomes it was told, so that it could finish their work.
 */
follows: Array<FollowedRun>, 
/**
 * For a follow-up: how many follow-ups in a row it makes.
 */
round: number, 
/**
 * For a rehearsal: the past run whose record answers its reads.
 */
against: string | null, };

/**
 * The news of one kind that a run was given.
 */
export type RunNews = { server: string, 
/**
 * The kind of news, in words.
 */
what: string, items: Record<string, unknown>[], 
/**
 * How many more items are left for later runs.
 */
remaining: number, isOutsideText: boolean, };

export type RunOutline = { status: RunStatus, 
/**
 * Why it did not succeed.
 */
message: string | null, };

export type RunPage = { 
/**
 * Newest first.
 */
items: Array<Run>, 
/**
 * By a rehearsal's id: what has become of each change that it planned.
 */
effects: { [key in string]: Array<EffectState> }, size: number, total: number, };

export type RunStatus = "queued" | "running" | "succeeded" | "partial" | "failed" | "stopped" | "interrupted" | "skipped";

export type RunsWanted = { agentId?: string, status?: RunStatus, 
/**
 * From 1.
 */
page?: number, };

export type SamplesChange = { 
/**
 * For the owner, a line each.
 */
notes: Array<string>, 
/**
 * What `salver demo --json` prints.
 */
facts: Record<string, unknown>, };

/**
 * Where a new secret would go.
 */
export type SecretStorage = { "state": "keychain" } | { "state": "file", path: string, } | { "state": "unavailable", problem: string, };

export type SecretStore = "keychain" | "file";

/**
 * A setting that points to a secret, and why that cannot be read, if it cannot.
 */
export type SecretUse = { setting: string, problem: string | null, };

export type ServerView = { readiness: Readiness, tools: Array<ToolView>, resources: Array<Resource>, resourceTemplates: Array<Resource>, prompts: Array<Prompt>, id: string, title: string, 
/**
 * One sentence for people.
 */
description: string, 
/**
 * For the model: how this server's tools go together.
 */
instructions: string, };

export type ServersMoved = { moved: Array<string>, 
/**
 * What stayed, and why, in sentences.
 */
notes: Array<string>, };

export type Session = { token: string, };

export type Severity = "error" | "warning" | "hint";

/**
 * One part of the inbox.
 */
export type Shelf = "pending" | "open" | "decided";

export type ShopForm = { kind: ShopKind, 
/**
 * Stripe needs none.
 */
url: string, 
/**
 * Shopify's client id, or WooCommerce's consumer key.
 */
id?: string, 
/**
 * Without it, the stored one stays, unless the shop changes.
 */
key?: string, };

export type ShopKind = "shopify" | "stripe" | "woocommerce";

/**
 * A refund as a live shop has it.
 */
export type ShopRefund = { id: string | null, 
/**
 * A positive sum, in the order's currency.
 */
amount: string, state: RefundState, at: number | null, reason: string | null, 
/**
 * The key that Salver sent with it, by which it is found when the shop's answer was lost.
 */
key: string | null, 
/**
 * The shop's words for why it failed.
 */
failure: string | null, };

export type SignIn = { code: string, };

export type SignInLink = { 
/**
 * Works once. The code is in the fragment, which a browser never sends or logs.
 */
url: string, };

export type Status = { url: string, pid: number, version: string, home: string, paused: boolean, busy: boolean, 
/**
 * Requests that want the owner: pending, or with an unknown outcome.
 */
waiting: number, 
/**
 * What the owner should mend, in sentences.
 */
problems: Array<string>, 
/**
 * Whether `salver.toml` cannot be read. The first problem then says why.
 */
areSettingsBroken: boolean, };

export type StdioEntry = { command: string, args: Array<string>, env?: Record<string, string>, };

/**
 * What the owner can see of a secret, which never includes its value.
 */
export type StoredSecret = { 
/**
 * Its name.
 */
id: string, store: SecretStore, setAt: number, };

export type SuggestedName = { suggestedName: string, };

export type Supplied = string | { secret?: string, env?: string, file?: string, typed?: string, prefix?: string };

export type Switch = { on: boolean, };

export type SyncNews = { "type": "progress", done: number, total: number, } | { "type": "ended", copies: Array<CopyState>, } | { "type": "failed", error: ApiError, };

export type TabletCatalogue = { 
/**
 * The latest changed first.
 */
documents: Array<TabletDocument>, 
/**
 * Entries that cannot be read.
 */
problems: Array<string>, };

export type TabletDetails = { 
/**
 * A changed host key that waits to be accepted.
 */
newKey: string | null, };

export type TabletDocument = { id: string, name: string, 
/**
 * Such as `Work/Meetings`. Empty at the top level.
 */
folder: string, kind: DocumentKind, 
/**
 * Unknown for a PDF that was never opened on the tablet.
 */
pageCount: number | null, tags: Array<string>, pageTags: Array<string>, modifiedAt: number, importedAt: number | null, isFavourite: boolean, isTrashed: boolean, 
/**
 * Why its pages cannot be listed.
 */
problem: string | null, };

/**
 * Either a folder, or the rest.
 */
export type TabletForm = { folder?: string, 
/**
 * In place of SSH. It takes only the host and the port.
 */
webInterface?: boolean, host?: string, port?: number, username?: string, 
/**
 * Without it, the stored one stays.
 */
password?: string, keyFile?: string, library?: string, };

/**
 * Something that a plan changes. Keys are shared by all servers, so they start with a kind: `order:SO1`.
 */
export type Target = { key: string, 
/**
 * The name that people know it by, such as "order SO1".
 */
label: string, 
/**
 * A content hash or an ETag. `None` when the change holds whatever the target has become, as an append does.
 */
version: string | null, 
/**
 * An ending of the key and the label that people may leave out when they name it, such as a file's extension.
 */
optionalSuffix?: string, 
/**
 * The plan only copies from it. Its version is checked, but the change is not traced as a change to it.
 */
isSource?: boolean, };

export type TelegramDetails = { people: Array<PairedPerson>, 
/**
 * Why cards or taps do not get through just now.
 */
problem: string | null, };

export type TelegramForm = { 
/**
 * Without it, the stored one stays, unless the server changes.
 */
token?: string, baseUrl?: string, caFile?: string, 
/**
 * Without it, only refunds go.
 */
servers?: Array<string>, maxAmount?: string, currency?: string, notifications: boolean, };

export type Theme = "system" | "light" | "dark";

export type Ticket = { id: string, orderNo: string, customer: string, amount: string, currency: string | null, 
/**
 * The items that it is for. A refund of an amount alone has none.
 */
lines: Array<RefundLine>, reason: string, reasonCode: ReasonCode | null, status: TicketStatus, 
/**
 * The order's status apart from its open tickets, to which it goes back if something is left.
 */
earlierStatus: OrderStatus, requestedBy: string, 
/**
 * `null` when the owner's policy let the refund run without asking.
 */
approvedBy: string | null, 
/**
 * The request that opened it, which has the words of a rule that approved it.
 */
requestId: string, createdAt: number, endedBy: string | null, endedAt: number | null, sample: boolean, 
/**
 * What a live shop calls the refund.
 */
backendId?: string, 
/**
 * Why an open ticket must not be paid or closed without a look.
 */
warning?: string, };

export type TicketStatus = "OPEN" | "CLOSED" | "CANCELLED";

export type Timetable = { expression: string, words: string, 
/**
 * The next five times, or as many as there are.
 */
next: Array<number>, };

export type ToolCall = { arguments: Record<string, unknown>, 
/**
 * In place of the setting. With 0, a call that must be approved is answered "pending" at once.
 */
holdSeconds?: number, 
/**
 * For a button: a new request, even if the same call was just decided.
 */
afresh?: boolean, };

export type ToolView = { 
/**
 * Its name.
 */
id: string, server: string, policy: Policy, defaultPolicy: Policy, name: string, 
/**
 * A few words for people.
 */
title: string, 
/**
 * For the model: when to use the tool, what it changes, and how it differs from its neighbours.
 */
description: string, inputSchema: Record<string, unknown>, traits: Traits, };

export type Traced = { 
/**
 * The id of the call.
 */
id: string, chainId: string, caller: Caller, tool: string, at: number, state: ApprovalState, isUndone: boolean, preview: Preview, authority: Authority, 
/**
 * Absent when its tool's policy let it run.
 */
decidedBy: string | null, grounds: Grounds, 
/**
 * The latest reads before it, oldest first.
 */
reads: Array<CallSummary>, readCount: number, };

/**
 * What a tool declares about itself. Start from a constant: `Traits { sends_outside: true, ..Traits::DESTRUCTIVE }`.
 */
export type Traits = { effect: Effect, undoable: boolean, 
/**
 * Whether it really runs in a rehearsal, where other tools are only planned.
 */
runsInRehearsal: boolean, sendsOutside: boolean, returnsOutsideText: boolean, 
/**
 * Whether repeating a call has no further effect.
 */
idempotent: boolean, 
/**
 * The kind of [`Fact`] that its plans have, and so what a rule about it can limit.
 */
limit: RuleLimit | null, };

/**
 * One request to the model, with its retries.
 */
export type Turn = { 
/**
 * Counted from 1.
 */
number: number, startedAt: number, endedAt: number | null, thinking: string, words: string, usage: Usage, costUsd: string | null, 
/**
 * What Salver did meanwhile, such as retrying.
 */
notes: Array<string>, };

export type TypedParagraph = { text: string, isHeading: boolean, 
/**
 * A bullet, a box or a number.
 */
mark: string | null, depth: number, };

/**
 * The changes of a call or a chain, newest first, each with the state of its undo.
 */
export type UndoReport = { 
/**
 * The call or chain.
 */
id: string, steps: Array<UndoStep>, };

export type UndoStep = { callId: string, tool: string, 
/**
 * What the call did.
 */
title: string, state: UndoStepState, 
/**
 * Why it cannot be, or was not, taken back.
 */
message: string | null, 
/**
 * What taking it back does, or what stands in the way.
 */
preview: Preview | null, 
/**
 * For a conflict: what the call changed, so that the owner can take that back by hand.
 */
original: Preview | null, };

export type UndoStepState = "ready" | "conflict" | "undone" | "alreadyUndone" | "irreversible" | "notPreviewed" | "failed";

/**
 * Which of the changes of a call or a chain the owner wants taken back.
 */
export type Undoing = { 
/**
 * The calls whose changes the owner saw. Any other change stays.
 */
previewed?: Array<string>, 
/**
 * The changes that conflict stay, and the others are taken back.
 */
skipConflicts?: boolean, };

export type Usage = { 
/**
 * The prompt tokens that were neither read from the cache nor written to it.
 */
input: number, output: number, cacheRead: number, cacheWrite: number, 
/**
 * The part of `cache_write` that is kept for an hour.
 */
cacheWriteHour: number, };

export type VaultDetails = { isDefault: boolean, };

export type VaultForm = { path: string, 
/**
 * The id of the vault that has moved to `path`.
 */
replaces?: string, };

/**
 * Not in the path, since an id may be any text.
 */
export type WhichAccount = { id: string, };

/**
 * Not in the path, since an order number may be any text.
 */
export type WhichOrder = { orderNo: string, };

export type WhichPerson = { 
/**
 * An id, a user name or a name.
 */
who: string, };
