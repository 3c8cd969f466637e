import type { LedgerEntry } from "../../services/schedules/ledger-view.ts"
import { formatDuration } from "./kit/time.ts"

export const slotText = ({ outcome, lateSeconds }: Pick<LedgerEntry, "outcome" | "lateSeconds">): string =>
  lateSeconds === null ? outcome.replace("_", " ") : `ran ${formatDuration(lateSeconds * 1000)} late`
