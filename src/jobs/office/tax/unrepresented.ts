import { Effect } from "effect"
import type { Company } from "../companies/views.ts"
import { listTaxUsers } from "./users.ts"

/** Why NAV M2M is not asked about a company or, without one, about any. The message ends with the command that helps. */
export const whyUnrepresented = Effect.fnUntraced(function* (company: Company | undefined) {
  const because = (en: string, hu: string, command: string) => ({
    message: `${en} See: cronqueue ${command}`,
    localized: { en, hu },
  })
  const users = yield* listTaxUsers
  const hasUserForAll = users.some(({ activated, companies }) => activated && companies === null)
  const name = company?.name ?? ""

  if (company?.active === false) {
    return because(
      `${name} is inactive, so nothing is asked about it.`,
      `${name}: a cég inaktív, ezért nem kérdezünk róla.`,
      "companies switch --help",
    )
  }
  if (users.length === 0) {
    return because(
      "There is no NAV M2M user yet. Add one.",
      "Még nincs NAV M2M-felhasználó. Vegyen fel egyet.",
      "tax users add --help",
    )
  }
  if (company !== undefined && hasUserForAll) {
    return because(
      `${name} has no Online Számla credentials, and an M2M user for all companies covers only those that have. Give it credentials, or name it among an M2M user's companies.`,
      `${name}: nincs Online Számla technikai felhasználója, a minden céghez felvett M2M-felhasználó pedig csak azokról kérdez, amelyeknek van. Adja meg a technikai felhasználót, vagy jelölje ki a céget az M2M-felhasználónál.`,
      "tax users set --help",
    )
  }
  const unfinished = users.find(
    ({ activated, companies }) => !activated && (company === undefined || (companies?.includes(company.id) ?? true)),
  )
  if (unfinished !== undefined) {
    return because(
      `The activation of the NAV M2M user ${unfinished.name} was not finished. Test the user to finish it.`,
      `Egy NAV M2M-felhasználó (${unfinished.name}) aktiválása félbemaradt. Az ellenőrzésével befejezheti.`,
      "tax users test --help",
    )
  }
  return company === undefined
    ? because(
        "No NAV M2M user represents any of these companies. One for all companies covers the active ones that have Online Számla credentials.",
        "E cégek egyikét sem képviseli NAV M2M-felhasználó. A minden céghez felvett felhasználó azokról az aktív cégekről kérdez, amelyeknek van technikai felhasználójuk.",
        "tax users set --help",
      )
    : because(
        `No NAV M2M user represents ${name}. Name it among a user's companies.`,
        `${name}: egyik NAV M2M-felhasználó sem képviseli. Jelölje ki a céget egy felhasználónál.`,
        "tax users set --help",
      )
})
