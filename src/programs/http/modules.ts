import type { Cronqueue } from "../../services/cronqueue.ts"
import { alertsApi } from "./handlers/alerts.ts"
import { batchesApi } from "./handlers/batches.ts"
import { controlsApi } from "./handlers/controls.ts"
import { doctorApi } from "./handlers/doctor.ts"
import { jobsApi } from "./handlers/jobs.ts"
import { notificationsApi } from "./handlers/notifications.ts"
import { entitlementsApi, groupsApi, recipientsApi } from "./handlers/people.ts"
import { cronApi, probesApi } from "./handlers/probes.ts"
import { schedulesApi } from "./handlers/schedules.ts"
import { signInApi } from "./handlers/sign-in.ts"
import { systemApi } from "./handlers/system.ts"
import { tenantsApi } from "./handlers/tenants.ts"
import { usersApi } from "./handlers/users.ts"
import { workflowsApi } from "./handlers/workflows.ts"
import type { ApiModule } from "./endpoint/implement.ts"
import type { Mount } from "./endpoint/mount.ts"

/** The engine's own endpoints. */
export const engineApi: ReadonlyArray<ApiModule<Cronqueue | Mount>> = [
  jobsApi,
  schedulesApi,
  batchesApi,
  workflowsApi,
  controlsApi,
  tenantsApi,
  usersApi,
  signInApi,
  entitlementsApi,
  recipientsApi,
  groupsApi,
  notificationsApi,
  alertsApi,
  systemApi,
  doctorApi,
  cronApi,
  probesApi,
]
