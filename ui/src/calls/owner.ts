// The owner's own calls. They pass the gate like anyone's.
import { ApiFailure } from '../api/client.ts';
import { api } from '../api/endpoints.ts';
import type { CallAnswer, ToolCall } from '../api/types.ts';
import { router } from '../shell/router.svelte.ts';

/** A call that must be approved is answered "pending" at once, since the one who would approve it is right here. */
export function callTool(name: string, args: Record<string, unknown>): Promise<CallAnswer> {
  const call: ToolCall = { arguments: args, holdSeconds: 0, afresh: true };
  return api.callTool(name, call);
}

/** Shows the call's card when it asks. Any other error is thrown. */
export async function callAndReview(name: string, args: Record<string, unknown>): Promise<CallAnswer> {
  const answer = await callTool(name, args);
  if (answer.error?.approvalId) router.go(`/inbox/${answer.error.approvalId}`);
  else if (answer.error) throw new ApiFailure(answer.error);
  return answer;
}
