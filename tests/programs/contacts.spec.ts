// The contacts server against a real Radicale, and against scripts for other servers' ways.
import { readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { AccountFinding, CallSummary } from '../../ui/src/api/types.ts';
import { freePort, PASSWORD } from '../support/daemon.ts';
import { DavScript, expect, multistatus, test, useContacts, vcard } from '../support/dav.ts';
import { approved } from '../support/mail.ts';
import type { Connection } from '../support/mcp.ts';
import type { Salver } from '../support/salver.ts';
import { samples } from '../support/samples.ts';

interface People {
  items: { contactId: string; fullName: string; result: string }[];
  total: number;
  failed?: string[];
  warning?: string;
}

const search = (app: Connection, query: string) => app.json<People>('Contacts_searchContacts', { query });
const idOf = async (app: Connection, query: string) => (await search(app, query)).items[0]?.contactId;

async function undoLast(salver: Salver, what: 'id' | 'chainId') {
  return salver.run(['undo', (await salver.json<CallSummary[]>('log'))[0]?.[what] ?? '']);
}

/** A search is outside text, after which replacing an address asks. */
async function allowNewAddresses(salver: Salver) {
  await salver.json('rule', 'add', 'allow', '--tool', 'Contacts_updateContact', '--despite-outside-text');
}

const ANN = vcard(
  'UID:ann',
  'FN:Ann Müller',
  'N:Müller;Ann;;Dr.;',
  'ORG:Acme\\, Inc.;Sales',
  'item1.TEL;type=CELL:+47 912 34 567',
  'item1.X-ABLabel:Cabin',
  'item2.EMAIL;type=INTERNET:ann@acme.test',
  'item2.X-ABLabel:_$!<Work>!$_',
  'ADR;TYPE=home:;;1 Elm;Oslo;;0150;',
  `PHOTO;ENCODING=b;TYPE=JPEG:${'QUJD'.repeat(10)}\r\n ${'QUJD'.repeat(15)}`,
  'X-FOO;X-BAR="a:b":kept',
);

test('from a bare address: search, create, update and delete, and one undo for all', async ({
  salver,
  radicale,
  connect,
}) => {
  await radicale.send('PUT', 'contacts/ann.vcf', ANN);
  await radicale.send('PUT', 'a-family/zw.vcf', vcard('UID:zw', 'FN:张 伟', 'N:张;伟;;;', 'TEL:138 0013 8000'));
  const before = [radicale.cards(), radicale.cards('a-family')];
  const app = await connect();

  expect((await app.json('Contacts_listAddressBooks')).items).toEqual([
    { addressBook: 'People', contacts: 1, default: true },
    { addressBook: 'Family', contacts: 1, default: false },
  ]);
  const cases = {
    'muller ann': 'Ann Müller',
    'ANN@ACME.TEST': 'Ann Müller',
    acme: 'Ann Müller',
    oslo: 'Ann Müller',
    '0047-91234567': 'Ann Müller',
    张伟: '张 伟',
    '+86 13800138000': '张 伟',
    nobody: '',
  };
  for (const [query, name] of Object.entries(cases))
    expect((await search(app, query)).items.map((it) => it.fullName).join(), query).toBe(name);
  const contactId = await idOf(app, 'ann');
  expect(await app.json('Contacts_getContact', { contactId })).toMatchObject({
    organization: 'Acme, Inc.',
    addresses: ['1 Elm, Oslo, 0150'],
    labels: { '+47 912 34 567': 'Cabin', 'ann@acme.test': 'Work' },
    hasPhoto: true,
  });

  const bob = {
    fullName: 'Bob Ås',
    emails: ['bob@x.test'],
    note: 'One; two,\nEND:VCARD\nTEL:666',
    addressBook: 'family',
  };
  const created = await app.json('Contacts_createContact', bob);
  expect((await app.error('Contacts_createContact', bob)).message).toContain(created.contactId);
  await app.json('Contacts_updateContact', { contactId: created.contactId, phones: ['555 0100'] });
  expect(await app.json('Contacts_getContact', { contactId: created.contactId })).toMatchObject({
    note: bob.note,
    phones: ['555 0100'],
  });
  await app.json('Contacts_updateContact', { contactId, note: 'Met in Oslo' });
  expect((await approved(salver, app, 'Contacts_deleteContact', { contactId })).state).toBe('applied');
  expect([radicale.cards(), (await search(app, 'ann')).total]).toEqual([[], 0]);

  expect(await undoLast(salver, 'chainId')).toMatchObject({ code: 0 });
  expect([radicale.cards(), radicale.cards('a-family')]).toEqual(before);
  await salver.json('stop');
  rmSync(join(salver.home, 'cache'), { recursive: true });
  expect(await app.json('Contacts_getContact', { contactId })).toMatchObject({ fullName: 'Ann Müller' });
});

test('every sample vCard uploads, is found again, and is not doubled', async ({ salver, radicale, connect }) => {
  const app = await connect();
  let count = 0;
  for (const file of samples('vcard', '.vcf')) {
    const text = readFileSync(file, 'utf8');
    const { items, failed } = await app.json<People>('Contacts_uploadVCard', { vcard: text });
    expect([items.length, failed], basename(file)).toEqual([text.match(/^BEGIN:VCARD/gim)?.length, undefined]);
    for (const { contactId, fullName } of items)
      expect((await search(app, fullName)).items, basename(file)).toContainEqual(
        expect.objectContaining({ contactId }),
      );
    const again = await app.json<People>('Contacts_uploadVCard', {
      vcard: `\uFEFF${text.replaceAll('\r\n', '\n')}\n\n`,
    });
    expect(again.items, basename(file)).toEqual(items.map((item) => ({ ...item, result: 'alreadyThere' })));
    count += items.filter(({ result }) => result === 'created').length;
  }
  expect(radicale.cards()).toHaveLength(count);
  expect(await salver.json('sync', 'contacts')).toMatchObject([{ items: count }]);
});

test('an upload turns version 2.1 into 3.0, asks before it replaces a card, and refuses half a file', async ({
  salver,
  radicale,
  connect,
}) => {
  const app = await connect();
  const upload = (text: string) => app.json<People>('Contacts_uploadVCard', { vcard: text });
  const old =
    'BEGIN:VCARD\nVERSION:2.1\nN;CHARSET=windows-1252;ENCODING=QUOTED-PRINTABLE:M=FCl=\nler;Jo\nTEL;CELL:555\nNOTE;QUOTED-PRINTABLE:a, b=0D=0Ac\nEND:VCARD';
  const [jo] = (await upload(old)).items;
  expect(await app.json('Contacts_getContact', { contactId: jo?.contactId })).toMatchObject({
    fullName: 'Jo Müller',
    note: 'a, b\nc',
    labels: { 555: 'cell' },
  });
  await app.json('Contacts_updateContact', { contactId: jo?.contactId, note: 'Edited' });
  expect((await upload(old)).items).toMatchObject([{ result: 'alreadyThere' }]);

  await upload(ANN);
  expect((await approved(salver, app, 'Contacts_uploadVCard', { vcard: ANN.replace('Oslo', 'Bergen') })).state).toBe(
    'applied',
  );
  expect([(await search(app, 'bergen')).total, (await search(app, 'oslo')).total]).toEqual([1, 0]);
  for (const text of [
    '',
    '/home/me/cards.vcf',
    `${vcard('FN:Whole')}BEGIN:VCARD\nFN:Cut`,
    vcard('FN:A', 'NOTE:one', 'two'),
  ]) {
    expect((await app.error('Contacts_uploadVCard', { vcard: text })).code, text).toBe('invalid_arguments');
  }
  expect(radicale.cards()).toHaveLength(2);
});

for (const [way, settings] of Object.entries({
  'quoted ETags': {},
  'bare ETags': { quote: '' },
  'no ETag header': { sendsEtagHeader: false },
})) {
  test(`an update changes only its own lines, with ${way}`, async ({ salver, dav, connect }) => {
    await allowNewAddresses(salver);
    Object.assign(dav, settings, { isAddressBook: true });
    dav.files.set('ann.vcf', ANN);
    const app = await connect();
    const contactId = await idOf(app, 'ann');
    const update = async (fields: object) => (
      await app.json('Contacts_updateContact', { contactId, ...fields }),
      dav.files.get('ann.vcf')
    );

    let expected = ANN.replace('+47 912 34 567', '+47 400 00 000');
    expect(await update({ phones: ['+47 400 00 000'], emails: ['ann@acme.test'], organization: 'Acme, Inc.' })).toBe(
      expected,
    );
    expected = expected.replace('Acme\\, Inc.;', 'Acme AS;').replace('00 000', '00 000 x12');
    expect(await update({ organization: 'Acme AS', phones: ['+47 400 00 000 x12'] })).toBe(expected);
    expected = expected.replaceAll('Müller', 'Berg');
    expect(await update({ fullName: 'Ann Berg' })).toBe(expected);
    expected = expected
      .replace(/item2.*\r\n/g, '')
      .replace('END:VCARD', `NOTE:${'会'.repeat(23)}\r\n ${'会'.repeat(7)}\r\nEND:VCARD`);
    expect(await update({ emails: [], note: '会'.repeat(30) })).toBe(expected);
  });
}

test('a card that has changed is never overwritten, and an undo keeps later edits', async ({
  salver,
  dav,
  connect,
}) => {
  await allowNewAddresses(salver);
  dav.files.set('ann.vcf', ANN);
  const edit = (from: string, to: string) =>
    void dav.files.set('ann.vcf', dav.files.get('ann.vcf')?.replace(from, to) ?? '');
  const app = await connect();
  const contactId = await idOf(app, 'ann');

  edit('912 34', '000 00');
  await search(app, 'someone else');
  expect((await app.error('Contacts_updateContact', { contactId, phones: ['1234'] })).message).toContain(
    'phones was changed elsewhere',
  );
  dav.answer = ({ method }) => (method === 'PUT' ? edit('Oslo', 'Bergen') : undefined);
  expect((await app.error('Contacts_updateContact', { contactId, note: 'Lost race' })).code).toBe('conflict');
  dav.answer = () => undefined;
  const theirs = ANN.replace('912 34', '000 00').replace('Oslo', 'Bergen');
  expect(dav.files.get('ann.vcf')).toBe(theirs);

  await app.json('Contacts_updateContact', { contactId, emails: ['new@acme.test'] });
  edit('new@', 'newer@');
  expect(await undoLast(salver, 'id')).toMatchObject({ code: 1, stdout: expect.stringContaining('Conflict') });
  edit('newer@', 'new@');
  edit('Cabin', 'Boat');
  expect(await undoLast(salver, 'id')).toMatchObject({ code: 0 });
  expect(dav.files.get('ann.vcf')).toBe(theirs.replace('Cabin', 'Boat'));

  dav.answer = ({ method }) => (method === 'PUT' ? 'hang up' : undefined);
  expect((await app.error('Contacts_updateContact', { contactId, note: 'Cut' })).code).toBe('outcome_unknown');
});

test('an upload says what became of each card, and keeps its text', async ({ salver, dav, connect }) => {
  dav.isAddressBook = true;
  const app = await connect();
  const upload = (text: string) => app.json<People>('Contacts_uploadVCard', { vcard: text });
  const group = vcard('UID:team', 'FN:Team', 'X-ADDRESSBOOKSERVER-KIND:group');
  const old = (line: string) => `BEGIN:VCARD\nVERSION:2.1\nFN:Jo\n${line}\nEND:VCARD\n`;
  await upload(ANN + group);
  expect((await upload(ANN + group)).items).toMatchObject([{ result: 'alreadyThere' }, { result: 'alreadyThere' }]);
  expect((await approved(salver, app, 'Contacts_uploadVCard', { vcard: ANN.replace('kept', 'changed') })).state).toBe(
    'applied',
  );
  expect((await app.error('Contacts_uploadVCard', { vcard: ANN + vcard('UID:ann', 'FN:Bob') })).message).toContain(
    'UID of another',
  );
  expect((await app.error('Contacts_uploadVCard', { vcard: old('ORG;QUOTED-PRINTABLE:M=FCller') })).message).toContain(
    'names no charset',
  );

  let writes = 0;
  dav.answer = ({ method }) => (method === 'PUT' && ++writes === 1 ? [415, {}] : undefined);
  const { items, failed } = await upload(vcard('FN:Refused') + old('NOTE:data: in C:\\new'));
  expect([items.length, failed]).toEqual([1, [expect.stringMatching(/^Refused: .*415/)]]);
  expect((await app.json('Contacts_getContact', { contactId: items[0]?.contactId })).note).toBe('data: in C:\\new');

  dav.files.set('odd.vcf', vcard('FN:Odd', 'NOTE:\v'));
  dav.answer = ({ method }) =>
    method === 'REPORT' ? multistatus(['/cards/odd.vcf', '<v:address-data>\v</v:address-data>']) : undefined;
  expect((await search(app, 'odd')).total).toBe(1);
});

test('a plain folder may hold several cards in one file, and other files', async ({ salver, dav, connect }) => {
  const [ann, bob] = ['Ann', 'Bob'].map((name) => `BEGIN:VCARD\nVERSION:3.0\nFN:${name}\nN:;${name};;;\nEND:VCARD\n`);
  dav.files.set('all of 我们.VCF', `${ann}\n${bob}`).set('notes.txt', vcard('FN:No card'));
  const app = await connect();
  expect((await search(app, '')).total).toBe(2);
  const [annId, bobId] = [await idOf(app, 'ann'), await idOf(app, 'bob')];

  await approved(salver, app, 'Contacts_deleteContact', { contactId: annId });
  await app.json('Contacts_updateContact', { contactId: bobId, title: 'Buyer' });
  expect(dav.files.get('all of 我们.VCF')).toBe(`\n${bob?.replace('END:', 'TITLE:Buyer\nEND:')}`);
  await app.json('Contacts_createContact', { fullName: 'Cy' });
  expect(dav.files.size).toBe(3);
  expect(await undoLast(salver, 'chainId')).toMatchObject({ code: 0 });
  expect([dav.files.size, dav.files.get('all of 我们.VCF')]).toEqual([2, `${ann}\n${bob}`]);
});

for (const [way, entrance] of [
  ['well-known', '/.well-known/carddav'],
  ['the root, when well-known is missing', '/'],
]) {
  test(`discovery through ${way} keeps the host and port of the home`, async ({ salver, dav, connect }) => {
    const front = await new DavScript().start();
    front.answer = ({ url, method }) => {
      if (url === entrance) return [301, { location: '/dav/' }];
      if (url === '/dav/' && method === 'PROPFIND')
        return multistatus(['/dav/', '<x:current-user-principal><x:href>me/</x:href></x:current-user-principal>']);
      return url === '/dav/me/'
        ? multistatus([url, `<v:addressbook-home-set><x:href>${dav.url}/cards/</x:href></v:addressbook-home-set>`])
        : [404, {}];
    };
    dav.isAddressBook = true;
    dav.files.set('ann.vcf', ANN);
    useContacts(salver, `${front.url}/start`);
    expect((await search(await connect(), 'ann')).total).toBe(1);
  });
}

test('a server that is down is a retryable error, and never "nobody"', async ({ radicale, connect }) => {
  await radicale.send('PUT', 'contacts/ann.vcf', ANN);
  const app = await connect();
  const contactId = await idOf(app, 'ann');
  await radicale.daemon?.kill();

  expect(await search(app, 'ann')).toMatchObject({ total: 1, warning: expect.stringContaining('cannot be reached') });
  expect(await app.error('Contacts_searchContacts', { query: 'bob' })).toMatchObject({
    code: 'unavailable',
    retryable: true,
  });
  expect((await app.error('Contacts_updateContact', { contactId, note: 'x' })).retryable).toBe(true);
});

test('Test tells a wrong password, OAuth, a certificate and no answer apart', async ({ salver, dav, radicale }) => {
  const caFile = await radicale.secure();
  await salver.start();
  const fault = async (form: object) =>
    (
      await salver.api<AccountFinding[]>('POST', '/connections/contacts/test', {
        url: radicale.url,
        username: 'me',
        password: PASSWORD,
        caFile,
        ...form,
      })
    )[0]?.fault;

  expect(await fault({})).toBe(null);
  expect(await fault({ url: radicale.url.replace('https://', '') })).toBe(null);
  expect(await fault({ password: 'guess' })).toBe('wrongPassword');
  expect(await fault({ caFile: undefined })).toBe('certificate');
  expect(await fault({ url: `http://127.0.0.1:${await freePort()}` })).toBe('unreachable');
  expect(await fault({ url: dav.url })).toBe('settings');
  dav.answer = () => [401, { 'www-authenticate': 'Bearer realm="x"' }];
  expect(await fault({ url: dav.url })).toBe('oauthNeeded');
});
