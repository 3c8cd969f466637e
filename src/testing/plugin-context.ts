import type { PluginContext, PluginContextOptions } from "../jobs/plugins/dev/test-context.ts"

export type { PluginContext, PluginContextOptions }

/**
 * Builds the context of the plugin in a folder or archive, for unit tests in any test runner.
 *
 * The manifest is checked and the migrations run on a real database. E-mails and notifications
 * are checked and rendered as in production, then collected instead of sent.
 */
export const pluginContext = async (path: string, options: PluginContextOptions = {}): Promise<PluginContext> => {
  // Loaded on first use, so that a test of anything but a plugin loads no pack.
  const { openTestContext } = await import("../jobs/plugins/dev/test-context.ts")
  return openTestContext(path, options)
}
