import type { Cronqueue } from "../../services/cronqueue.ts"
import type { ApiModule } from "./implement.ts"

/** The engine's own endpoints. */
export const engineApi: ReadonlyArray<ApiModule<Cronqueue>> = []
