export function hostPath(host: string): string {
  return `/allowed-hosts/${encodeURIComponent(host)}`;
}
