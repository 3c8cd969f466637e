import type { Grant } from "../../../services/grant.ts"
import { Forbidden } from "../api/errors.ts"
import { audienceOf } from "../api/group.ts"
import { type Endpoint, isForUsers, scopeOf } from "../api/scope.ts"
import type { Caller } from "./access.ts"

const forbidden = (en: string, hu: string) => new Forbidden({ message: en, localized: { en, hu } })

export const onlyAdministrators = () =>
  forbidden("Only an administrator may do this.", "Ezt csak adminisztrátor teheti meg.")

const featureMissing = (feature: string) =>
  forbidden(
    `This needs the feature "${feature}". Ask an administrator for it.`,
    `Ehhez a(z) „${feature}” jogosultság kell. Kérje egy adminisztrátortól.`,
  )

/** Why an operator or a viewer may not call an endpoint, if there is a reason. */
export const refusalOfUser = (role: Caller["role"], grant: Grant, endpoint: Endpoint): Forbidden | undefined => {
  const scope = scopeOf(endpoint)
  if (scope === undefined || !isForUsers(endpoint)) return onlyAdministrators()
  if (role === "viewer" && scope.role === "operator") {
    return forbidden(
      "A viewer may only read and download. Ask an operator or an administrator.",
      "Megtekintőként csak olvasni és letölteni lehet. Forduljon egy kezelőhöz vagy adminisztrátorhoz.",
    )
  }
  return scope.feature === undefined || grant.features.includes(scope.feature)
    ? undefined
    : featureMissing(scope.feature)
}

/** Whether a caller who has been identified may call an endpoint. */
export const mayCall = (role: Caller["role"], grant: Grant | undefined, endpoint: Endpoint) =>
  grant === undefined
    ? role === "admin" || role === audienceOf(endpoint)
    : refusalOfUser(role, grant, endpoint) === undefined
