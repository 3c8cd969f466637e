import { Effect } from "effect"
import { Rights } from "../../../index.ts"
import { credentialsFeature } from "./api.ts"

const objections = {
  // It names nothing of the company, which is not hers to know.
  notHers: {
    en: "this tax number is taken by a company that you have no rights to. Ask an administrator",
    hu: "ez az adószám olyan cégé, amelyhez nincs jogosultsága. Forduljon adminisztrátorhoz",
  },
  id: {
    en: "only an administrator may choose a company's id",
    hu: "a cég azonosítóját csak adminisztrátor adhatja meg",
  },
  credentials: {
    en: `NAV credentials need the feature ${credentialsFeature}. Ask an administrator for it, or leave them out`,
    hu: "NAV-hozzáférés megadásához külön jogosultság kell. Kérje az adminisztrátortól, vagy hagyja üresen ezeket",
  },
  group: {
    en: "you may move a company only into a group of your own. Ask an administrator",
    hu: "céget csak a saját csoportjai egyikébe tehet át. Forduljon adminisztrátorhoz",
  },
}

interface Change {
  readonly id: string
  readonly taxNumber: string
  /** The id of the company that has this tax number or this id already. */
  readonly takenBy: string | undefined
  readonly givesCredentials: boolean
  readonly group: { readonly from: string | null; readonly to: string | null }
}

/** Why the caller may not add or change a company in this way, if she may not. */
export const objectionTo = Effect.fnUntraced(function* ({ id, taxNumber, takenBy, givesCredentials, group }: Change) {
  if (takenBy !== undefined && !(yield* Rights.allows(takenBy))) return objections.notHers
  if (givesCredentials && !(yield* Rights.hasFeature(credentialsFeature))) return objections.credentials
  if ((yield* Rights.tenants) === undefined) return undefined
  // A new company becomes hers, so with a free choice of id she could take any tenant's jobs.
  if (id !== (takenBy ?? taxNumber)) return objections.id
  // A group gives rights, so moving a company decides who sees it.
  const mayMove = group.from === group.to || (group.to !== null && (yield* Rights.allowsGroup(group.to)))
  return mayMove ? undefined : objections.group
})
