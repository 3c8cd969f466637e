import { ErrorReply, NoAnswer } from "../api/client.ts"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"

/** Input that the page refuses before it asks the server. */
export class InvalidInput extends Error {}

/** Words for a request that failed, in the reader's language. `unanswered` is for one that got no reply. */
export function useExplanation(unanswered: "notSent" | "unreachable" = "notSent"): (error: Error) => string {
  const common = useText(commonText)
  return (error) => {
    if (error instanceof ErrorReply) return common.refused(error)
    if (error instanceof NoAnswer) return common[unanswered]
    return error instanceof InvalidInput ? error.message : common.pageFault
  }
}
