import type { Cronqueue } from "../../services/cronqueue.ts"
import type { ApiModule } from "./implement.ts"
import type { Mount } from "./mount.ts"

/** The engine's own endpoints. */
export const engineApi: ReadonlyArray<ApiModule<Cronqueue | Mount>> = []
