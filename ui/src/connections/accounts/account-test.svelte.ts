import { api } from '../../api/client.ts';
import { Task } from '../../api/task.svelte.ts';
import type { AccountFinding, ContactsForm, MailForm } from '../../api/types.ts';

/** Signs in to an account's servers, and stores and sends nothing. */
export class AccountTest extends Task {
  findings = $state.raw<AccountFinding[]>([]);

  of(form: MailForm | ContactsForm): Promise<boolean> {
    this.clear();
    return this.run(
      async () => (this.findings = await api.post('url' in form ? '/contacts/test' : '/mail/test', form)),
    );
  }

  clear(): void {
    [this.findings, this.error] = [[], undefined];
  }
}
