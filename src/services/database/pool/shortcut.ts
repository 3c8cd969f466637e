// Effect's `Statement` makes a span and compiles its text each time it runs. A job waits for both at its enqueue and at
// its claim, where the text is fixed and usually no one exports spans. So those go straight to a connection,
// and are prepared there.
import { Context, Effect } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type { Lender } from "./lender.ts"

type Borrower = Lender["borrow"]

// A property, so that a client's copy without transforms has it too.
const Shortcut = Symbol("cronqueue/Shortcut")

/** `borrow` has to lend a connection as the client does outside a transaction. Undefined removes the shortcut. */
export const withShortcut = <Client extends SqlClient>(client: Client, borrow: Borrower | undefined): Client =>
  Object.assign(client, { [Shortcut]: borrow })

/** The same as `sql.unsafe(text, parameters).values`. */
export const selectValues = (
  sql: SqlClient & { readonly [Shortcut]?: Borrower | undefined },
  text: string,
  parameters: ReadonlyArray<unknown>,
): Effect.Effect<ReadonlyArray<ReadonlyArray<unknown>>, SqlError> =>
  Effect.withFiber(({ cache, context }) => {
    const borrow = sql[Shortcut]
    return borrow === undefined || cache.tracerEnabled || Context.getOrUndefined(context, sql.transactionService)
      ? sql.unsafe(text, parameters).values
      : borrow((checkout) => checkout.executeValuesPrepared(text, parameters))
  })
