import type { NotificationLevel } from "./store.ts"

/** A stored notification. Its texts are by locale. */
export interface Notification {
  readonly id: number
  readonly createdAt: Date
  readonly kind: string
  readonly level: NotificationLevel
  readonly tenant: string | null
  readonly title: Readonly<Record<string, string>>
  readonly message: Readonly<Record<string, string>>
  readonly data: unknown
  /** By the user who was asked about or, without one, by an operator. */
  readonly readAt: Date | null
}

/** An e-mail to send. */
export interface Mail {
  readonly to: ReadonlyArray<string>
  readonly subject: string
  readonly text: string
  readonly html?: string | undefined
  readonly replyTo?: string | undefined
  /** Whom it is about. Erasing one of them deletes it. */
  readonly tenants?: ReadonlyArray<string> | undefined
}

/** An e-mail in the outbox. */
export interface OutboxMail extends Mail {
  readonly id: number
  /** A UUID that stays the same on every attempt, for the Message-ID header. */
  readonly messageId: string
  readonly state: "pending" | "sending" | "sent" | "failed"
  /** Includes the one that `take` has just begun. */
  readonly attempts: number
  readonly createdAt: Date
  readonly error: string | null
}
