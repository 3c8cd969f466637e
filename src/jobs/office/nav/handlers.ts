import { Effect } from "effect"
import { asInvalid, asNotFound, audit, implement } from "../../../http.ts"
import { LabelsApi, NavApi } from "./api.ts"
import { followManualSync } from "./follow-sync.ts"
import { addLabelRule, listLabelRules, removeLabelRule } from "./labels.ts"
import { startManualSync } from "./manual-sync.ts"

export const labelsApi = implement(LabelsApi, {
  list: ({ query }) => listLabelRules(query.company).pipe(Effect.catchTag("CompanyNotFound", asNotFound)),
  add: ({ payload }) =>
    addLabelRule(payload).pipe(
      Effect.tap(({ rule }) => audit("label.add", rule.label, rule)),
      Effect.catchTags({ CompanyNotFound: asNotFound, LabelRuleError: asInvalid }),
    ),
  remove: ({ params }) =>
    removeLabelRule(params.id).pipe(
      Effect.tap(({ rule }) => audit("label.remove", rule.label, rule)),
      Effect.catchTag("LabelRuleError", asNotFound),
    ),
})

export const navApi = implement(NavApi, {
  sync: ({ payload }) =>
    startManualSync(payload).pipe(
      Effect.tap(() =>
        audit("nav.sync", payload.company ?? payload.group ?? "all companies", { from: payload.from, to: payload.to }),
      ),
      Effect.catchTags({ CompanyNotFound: asNotFound, ManualSyncRefused: asInvalid, InvalidJob: asInvalid }),
    ),
  follow: ({ payload }) =>
    followManualSync(payload).pipe(
      Effect.catchTags({
        BatchNotFound: asNotFound,
        JobNotFound: asNotFound,
        InvalidJob: Effect.die,
        InvalidSetting: Effect.die,
        PassFailed: Effect.die,
      }),
    ),
})
