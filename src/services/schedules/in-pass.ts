import { Context } from "effect"

/** True while a step runs as part of a pass, which may be the only chance for a long time. */
export const InPass = Context.Reference<boolean>("cronqueue/InPass", { defaultValue: () => false })
