export { inProcess, nodeHandler, routes, serve, webHandler } from "../programs/http/server.ts"
