import { HttpApiEndpoint } from "effect/http-api"
import { DoctorReport } from "../../../services/doctor/report.ts"
import { apiGroup, OpenTo, summary } from "./group.ts"
import { scope } from "./scope.ts"

/** For admins alone, since it names roles, hosts and weak secrets. */
export const DoctorApi = apiGroup(
  "doctor",
  HttpApiEndpoint.get("run", "/doctor", { success: DoctorReport })
    .annotate(OpenTo, "admin")
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Check the database, the role, the pooler, the clock and the keys")),
)
