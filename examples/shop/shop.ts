import { Workflows } from "cronqueue/workflow"
import { Layer } from "effect"
import { OrderLive } from "./order.ts"
import { TenderLive } from "./tender.ts"

/** Needs a `Backend`. It also gives the `WorkflowEngine`, with which the rest of a program starts and signals workflows. */
export const Shop = Layer.merge(OrderLive, TenderLive).pipe(Layer.provideMerge(Workflows.layer))
