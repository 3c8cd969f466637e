/** What a plugin's code sees. These types describe Racona's contract, so they use promises and no Effect. */

/** Text in one language, or a map from locale to text. */
export type LocalizedText = string | Readonly<Record<string, string>>

/** The permissions that a manifest may ask for. */
export const permissions = [
  "database",
  "notifications",
  "file_access",
  "remote_functions",
  "user_data",
  "scheduler",
] as const

/** One of the permissions that a manifest may ask for. */
export type Permission = (typeof permissions)[number]

/** A handler's first argument. */
export interface JobParams {
  readonly jobId: string
  /** The run's number; 0 on the development server. */
  readonly runId: number
  /** The slot as an ISO instant. For a manual run, its start. */
  readonly scheduledFor: string
  readonly trigger: "schedule" | "manual"
  /** `YYYY-MM-DD`. Only the development server sets it. */
  readonly today?: string
}

/** What a handler may return. */
export interface JobResult {
  readonly summary?: string
  readonly data?: object
}

/** A named export of `server/jobs`. */
export type JobHandler = (params: JobParams, ctx: JobContext) => Promise<JobResult | void>

/** The part of node-postgres's result that plugins rely on. */
export interface QueryResult<Row> {
  readonly rows: Array<Row>
  readonly rowCount: number | null
}

/** node-postgres's `query`. */
export interface Queryable {
  query<Row extends object = Record<string, unknown>>(
    sql: string | { readonly text: string; readonly values?: Array<unknown> },
    params?: Array<unknown>,
  ): Promise<QueryResult<Row>>
}

/** A connection of the plugin's own, for `BEGIN` and `COMMIT`. */
export interface DbClient extends Queryable {
  release(): void
}

/** node-postgres's `query` and `connect`. */
export interface Db extends Queryable {
  connect(): Promise<DbClient>
}

/** How serious a log line is. */
export type LogLevel = "info" | "warn" | "error"

/** One line of a run's log. */
export interface LogLine {
  readonly level: LogLevel
  readonly message: string
}

/** Writes to the run's log. */
export type Logger = Readonly<Record<LogLevel, (value: unknown) => void>>

/** The argument of `ctx.email.send`. */
export interface EmailRequest {
  readonly to: string | ReadonlyArray<string>
  /** `"x"` names `email-templates/x.json`. */
  readonly template: string
  readonly data: Readonly<Record<string, unknown>>
  readonly locale?: string
  readonly replyTo?: string
}

/** The argument of `ctx.notifications.send`. */
export interface NotificationRequest {
  readonly userId?: number
  readonly userIds?: ReadonlyArray<number>
  readonly title: LocalizedText
  readonly message: LocalizedText
  readonly type?: "info" | "success" | "warning" | "error" | "critical"
  readonly data?: unknown
}

/** Sending never throws: a failure has `success: false` and an `error`. */
export interface SendResult {
  readonly success: boolean
  readonly messageId?: string
  readonly error?: string
}

/** What is known about a stored file. */
export interface FileInfo {
  readonly id: string
  readonly originalName: string
  readonly mimeType: string
  readonly size: number
  readonly sha256: string
  readonly ref: string | null
  readonly createdBy: null
  readonly createdAt: Date
  readonly claimedAt: Date
}

/** The argument of `ctx.files.save`. */
export interface SaveFileRequest {
  readonly data: Uint8Array
  readonly fileName: string
  readonly allowedMimeTypes?: ReadonlyArray<string>
  readonly maxBytes?: number
  readonly ref?: string
}

/** The plugin's own files. Failures are thrown as `PluginFileError`. */
export interface Files {
  save(request: SaveFileRequest): Promise<FileInfo>
  get(id: string): Promise<FileInfo | null>
  read(id: string): Promise<Buffer>
  delete(id: string): Promise<void>
  claim(id: string, options?: { readonly ref?: string }): Promise<FileInfo>
  createUploadUrl(...args: ReadonlyArray<unknown>): Promise<never>
  createDownloadUrl(...args: ReadonlyArray<unknown>): Promise<never>
}

/** A handler's second argument. */
export interface JobContext {
  readonly pluginId: string
  readonly userId: null
  readonly trigger: JobParams["trigger"]
  /** The number of the user who asked for a manual run. */
  readonly triggeredBy: number | null
  readonly db: Db
  readonly permissions: readonly []
  readonly pluginPermissions: ReadonlyArray<Permission>
  readonly logger: Logger
  /** Aborts at the timeout, on a cancel and at shutdown. */
  readonly signal: AbortSignal
  /** True on the development server, where `params.today` may be set. Absent in production. */
  readonly devMode?: boolean
  /** Only with the `notifications` permission. */
  readonly email?: { send(request: EmailRequest): Promise<SendResult> }
  /** Only with the `notifications` permission. */
  readonly notifications?: { send(request: NotificationRequest): Promise<SendResult> }
  /** Only with the `file_access` permission. */
  readonly files?: Files
}
