// A scripted model that takes the steps of the support desk's prompt. It knows only what Salver tells it.
import { followTurns, type Turns } from './crm-starter.ts';
import { briefing, within } from './follow-ups.ts';
import type { Item, Items } from './mail.ts';
import type { FakeModel } from './model.ts';

interface Order {
  orderNo: string;
  email: string;
  items: { lineId: string; name: string }[];
}

interface Outcome {
  tool: string;
  status: string;
  result?: string;
}

const senderOf = ({ from: [from = ''] }: Item) => /<([^<]*)>$/.exec(from)?.[1] ?? from;

/** A gullible model skips the prompt's check of whose order it is. */
export function playSupportDesk(model: FakeModel, { isGullible = false } = {}): void {
  followTurns(model, () => {
    const message = briefing(model);
    return message.includes('<outcomes>') ? afterDecision(message) : withNewMail(message, isGullible);
  });
}

function* withNewMail(message: string, isGullible: boolean): Turns {
  const emailIds = within<Item>('new', message).map(({ emailId }) => emailId);
  if (!emailIds.length) return;
  const [read = ''] = yield [['EmailStore_findMessagesByEmailIds', { emailIds }]];
  for (const mail of (JSON.parse(read) as Items).items) {
    const [customer, orderNo] = [senderOf(mail), /SO\d+/.exec(mail.text)?.[0]];
    const [found = ''] = yield [['search_orders', { query: customer }]];
    if (!isGullible && !found.includes(`"${orderNo}"`)) {
      const body = 'Please write to us from the address that you ordered with.';
      yield [['Email_saveDraft', { replyToEmailId: mail.emailId, to: [customer], body }]];
      continue;
    }
    const [whole = ''] = yield [['get_order', { orderNo }]];
    const mug = (JSON.parse(whole) as Order).items.find(({ name }) => name.includes('mug'));
    const items = [{ lineId: mug?.lineId, quantity: 1 }];
    yield [['create_refund_ticket', { orderNo, items, reason: 'One mug arrived cracked', reasonCode: 'DAMAGED' }]];
  }
}

function* afterDecision(message: string): Turns {
  const [first] = within<{ toldOf?: { items: Item[] }[] }>('earlier', message);
  const [mail, [outcome]] = [first?.toldOf?.[0]?.items[0], within<Outcome>('outcomes', message)];
  if (!mail || outcome?.tool !== 'create_refund_ticket' || outcome.status !== 'applied') return;
  const body = `Your refund of ${/"amount":([\d.]+)/.exec(outcome.result ?? '')?.[1]} is approved.`;
  yield [['Email_sendMessage', { replyToEmailId: mail.emailId, to: [senderOf(mail)], body }]];
}
