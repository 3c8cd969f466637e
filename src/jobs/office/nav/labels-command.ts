import { Effect } from "effect"
import { Command } from "effect/cli"
import { apiClient, count, idArgument, optional, print, table, textArgument, textFlag } from "../../../cli.ts"
import { LabelsApi } from "./api.ts"

const companyFlag = textFlag("company", "The company's id or tax number, or * for all")

const leftToJobs = "queued the jobs that relabel the stored invoices"

const add = Command.make(
  "add",
  {
    label: textArgument("label", "The label to give"),
    company: companyFlag,
    partner: optional(textFlag("partner", "The other party's tax number, or part of its name")),
    text: optional(textFlag("text", "Part of a line's description")),
  },
  Effect.fn(function* (payload) {
    const change = yield* (yield* apiClient(LabelsApi)).add({ payload })
    yield* print(
      change,
      () =>
        `Added rule ${change.rule.id}, and ${change.queued ? leftToJobs : `labelled ${count(change.relabelled, "stored invoice")}`}.`,
    )
  }),
).pipe(Command.withDescription("Label a company's invoices by partner, by text, or by both together"))

const list = Command.make(
  "list",
  { company: optional(companyFlag) },
  Effect.fn(function* (query) {
    const rules = yield* (yield* apiClient(LabelsApi)).list({ query })
    yield* print(rules, () =>
      table(
        rules,
        {
          id: (rule) => rule.id,
          company: (rule) => rule.companyId,
          label: (rule) => rule.label,
          partner: (rule) => rule.partner,
          text: (rule) => rule.text,
        },
        "No label rules. Add one with: cronqueue labels add LABEL --company COMPANY --partner NAME",
      ),
    )
  }),
).pipe(Command.withDescription("List label rules"))

const remove = Command.make(
  "remove",
  { id: idArgument("The rule's id") },
  Effect.fn(function* (params) {
    const change = yield* (yield* apiClient(LabelsApi)).remove({ params })
    yield* print(
      change,
      () =>
        `Removed rule ${params.id}, and ${change.queued ? leftToJobs : `its label from ${count(change.relabelled, "invoice")}`}.`,
    )
  }),
).pipe(Command.withDescription("Remove a label rule and the labels that it gave"))

export const labels = Command.make("labels").pipe(
  Command.withDescription("Set the rules that label invoices"),
  Command.withSubcommands([add, list, remove]),
)
