/** These settings default to real services. Every test and command gets a loopback port that nothing listens on. */
export const noOutsideServices = {
  NAV_BASE_URL: "http://127.0.0.1:9/nav",
  NAV_M2M_BASE_URL: "http://127.0.0.1:9/m2m",
  MNB_URL: "http://127.0.0.1:9/mnb",
}
