import { randomBytes } from "node:crypto"
import { Effect, Redacted } from "effect"
import { Users } from "../../index.ts"
import { recordAudit } from "../../services/operations/audit.ts"
import { clients } from "./cast.ts"

/** One of each role, with what a visitor should know of her. */
export const people = [
  { name: "owner", about: "an administrator, who sees everything", rights: { role: "admin" } },
  {
    name: "bookkeeper",
    about: "works on the companies in the groups retail and services",
    rights: { role: "operator", groups: ["retail", "services"], features: ["navapi"] },
  },
  {
    name: "client",
    about: `reads what there is of ${clients[0].name}`,
    rights: { role: "viewer", tenants: [clients[0].taxNumber] },
  },
] as const

/** Notes in the audit log what the story has the owner do. */
export const byOwner = (action: string, target: string, details?: object) =>
  recordAudit({ actor: "owner", action, target, details })

export const addPeople = Effect.forEach(
  people,
  ({ name, rights }) => Effect.andThen(Users.add(name, rights), byOwner("user.add", name, rights)),
  { discard: true },
)

/** Gives them all one password. It is new each time, because the demo can be served to other machines. */
export const givePassword = Effect.gen(function* () {
  const password = `demo-${randomBytes(5).toString("hex")}`
  for (const { name } of people) yield* Users.setPassword(name, Redacted.make(password))
  return password
})
