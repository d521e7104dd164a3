import { api } from '../../api/client.ts';
import { Task } from '../../api/task.svelte.ts';
import type { AccountFinding, ContactsForm, MailForm, TabletForm, TabletTest } from '../../api/types.ts';
import type { Source } from './sync.ts';

export type AccountForm = MailForm | ContactsForm | TabletForm;

/** Signs in to an account's servers, and stores and sends nothing. */
export class AccountTest extends Task {
  findings = $state.raw<AccountFinding[]>([]);
  /** A tablet's host key, when it is not the pinned one. */
  newKey = $state<string | null>(null);

  of(source: Source, form: AccountForm): Promise<boolean> {
    this.clear();
    return this.run(async () => {
      const answer = await api.post<AccountFinding[] | TabletTest>(`/${source}/test`, form);
      [this.findings, this.newKey] = Array.isArray(answer) ? [answer, null] : [answer.findings, answer.newKey];
    });
  }

  clear(): void {
    [this.findings, this.newKey, this.error] = [[], null, undefined];
  }
}
