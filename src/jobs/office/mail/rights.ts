import { Effect } from "effect"
import { Forbidden } from "../../../http.ts"
import { Rights } from "../../../index.ts"
import { saying } from "../shared/words.ts"
import type { MailAccountInput } from "./api.ts"

const forAdministrators = (en: string, hu: string) =>
  Effect.flatMap(Rights.allows(null), (isAdministrator) =>
    isAdministrator ? Effect.void : Effect.fail(new Forbidden(saying({ en, hu }))),
  )

/**
 * The office's own mailboxes have every client's mail, so a bookkeeper may set up only those of her companies. Nor may
 * she name a token address, to which the server would then post.
 */
export const mayStoreAccount = ({ company, credentials }: Pick<MailAccountInput, "company" | "credentials">) => {
  if (company === undefined) {
    return forAdministrators(
      "Only an administrator may set up the office's own accounts. Name the company whose mailbox this is.",
      "Az iroda saját fiókjait csak adminisztrátor állíthatja be. Adja meg, melyik cég postafiókja ez.",
    )
  }
  return credentials !== undefined && "tokenUrl" in credentials
    ? forAdministrators(
        "Only an administrator may give a token address. Sign in to the account on the Mail screen.",
        "Saját tokencímet csak adminisztrátor adhat meg. Jelentkezzen be a fiókkal a Levelezés oldalon.",
      )
    : Effect.void
}

/** Names are shared by the whole office, so one can belong to an account or a task that the caller may not see. */
export const nameTaken = { en: "This name is taken. Choose another.", hu: "Ez a név foglalt. Válasszon másikat." }
