// The ways of Nextcloud, Baïkal, iCloud and Google, as their sources and their clients' authors describe them.
import { createHash } from 'node:crypto';
import type { AccountFinding, CallSummary } from '../../ui/src/api/types.ts';
import { PASSWORD } from '../support/daemon.ts';
import { expect, multistatus, test, vcard } from '../support/dav.ts';
import { approved } from '../support/mail.ts';
import type { Connection } from '../support/mcp.ts';
import type { Salver } from '../support/salver.ts';

interface People {
  items: { contactId: string; fullName: string; result: string; groups?: string[] }[];
}

const md5 = (text: string) => createHash('md5').update(text).digest('hex');
const vcard4 = (...lines: string[]) => vcard(...lines).replace('VERSION:3.0', 'VERSION:4.0');
const search = async (app: Connection, query: string) =>
  (await app.json<People>('Contacts_searchContacts', { query })).items;
const read = async (app: Connection, query: string) =>
  app.json('Contacts_getContact', { contactId: (await search(app, query))[0]?.contactId });

async function undoChain(salver: Salver) {
  const chainId = (await salver.json<CallSummary[]>('log'))[0]?.chainId ?? '';
  expect(await salver.run(['undo', chainId])).toMatchObject({ code: 0 });
}

for (const property of ['address-data', 'getcontentlength']) {
  test(`a card keeps its version on a server that converts it, and tells by ${property}`, async ({
    salver,
    dav,
    connect,
  }) => {
    const [ida, per] = [vcard4('UID:ida', 'FN:Ida', 'BDAY:--0415'), vcard('UID:per', 'FN:Per', 'N:;Per;;;')];
    dav.isAddressBook = true;
    dav.files.set('ida.vcf', ida).set('per.vcf', per);
    dav.answer = ({ method, url = '', headers }, body) => {
      const stored = dav.files.get(url.replace('/cards/', ''));
      if (!stored) return undefined;
      const told = {
        'address-data': `<v:address-data>${stored}</v:address-data>`,
        getcontentlength: `<x:getcontentlength>${Buffer.byteLength(stored)}</x:getcontentlength>`,
      }[property];
      if (method === 'PROPFIND' && body.includes(property)) return multistatus([url, told ?? '']);
      const version = `VERSION:${headers.accept?.includes('version=4.0') ? '4.0' : '3.0'}`;
      if (method !== 'GET' || stored.includes(version)) return undefined;
      const converted = stored
        .replace(/VERSION:.*/, `${version}\r\nPRODID:-//Sabre//Sabre VObject 4.5.6//EN`)
        .replace('BDAY:--0415', 'BDAY;X-APPLE-OMIT-YEAR=1604:1604-04-15');
      return [200, { etag: `"${md5(stored)}"` }, converted];
    };
    const app = await connect();
    const contacts = await search(app, '');
    expect((await read(app, 'ida')).birthday).toBe('--04-15');

    for (const { contactId } of contacts) await app.json('Contacts_updateContact', { contactId, title: 'Buyer' });
    expect([...dav.files.values()]).toEqual([ida, per].map((card) => card.replace('END:', 'TITLE:Buyer\r\nEND:')));
    await approved(salver, app, 'Contacts_deleteContact', { contactId: contacts[0]?.contactId });
    expect([...dav.files.keys()]).toEqual(['per.vcf']);
    await undoChain(salver);
    expect(Object.fromEntries(dav.files)).toEqual({ 'ida.vcf': ida, 'per.vcf': per });
  });
}

test('Digest signs in, outlasts a nonce, and still tells a wrong password', async ({ salver, dav, connect }) => {
  let [nonce, uses] = [1, 0];
  dav.refusal = ({ method, url, headers: { authorization = '' } }) => {
    const fields = [...authorization.matchAll(/(\w+)=(?:"([^"]*)"|([^\s,]+))/g)];
    const given = new Map(fields.map(([, name, quoted, bare]) => [name, quoted ?? bare]));
    const count = (uses + 1).toString(16).padStart(8, '0');
    const [key, request] = [md5(`me:BaikalDAV:${PASSWORD}`), md5(`${method}:${url}`)];
    const response = md5(`${key}:n${nonce}:${count}:${given.get('cnonce')}:auth:${request}`);
    const expected = { username: 'me', uri: url, nc: count, qop: 'auth', opaque: 'o', response };
    const isRight = Object.entries(expected).every(([name, value]) => given.get(name) === value);
    if (authorization.startsWith('Digest ') && isRight && ++uses <= 3) return undefined;
    [nonce, uses] = [nonce + 1, 0];
    return [401, { 'www-authenticate': `Digest realm="BaikalDAV",qop="auth",nonce="n${nonce}",opaque="o"` }];
  };
  dav.isAddressBook = true;
  const app = await connect();
  await app.json('Contacts_createContact', { fullName: 'Ann Lee' });
  expect([dav.files.size, (await search(app, 'ann')).length]).toEqual([1, 1]);

  const [form, before] = [{ url: `${dav.url}/cards`, username: 'me', password: 'guess' }, nonce];
  const [finding] = await salver.api<AccountFinding[]>('POST', '/connections/contacts/test', form);
  expect([finding?.fault, nonce - before]).toEqual(['wrongPassword', 2]);
});

test("an iPhone's groups and birthdays without a year are read", async ({ radicale, connect }) => {
  const uid = '11111111-AAAA-4BBB-8CCC-000000000001';
  const suppliers = ['UID:suppliers', 'N:Suppliers;;;;', 'FN:Suppliers', 'X-ADDRESSBOOKSERVER-KIND:group'];
  const cards = {
    per: vcard(`UID:${uid}`, 'N:Lund;Per;;;', 'FN:Per Lund', 'CATEGORIES:Golf,Board'),
    ida: vcard('UID:ida', 'N:Moen;Ida;;;', 'FN:Ida Moen', 'BDAY;X-APPLE-OMIT-YEAR=1604:1604-03-21'),
    suppliers: vcard(...suppliers, `X-ADDRESSBOOKSERVER-MEMBER:urn:uuid:${uid}`),
    board: vcard4('UID:board', 'FN:Board', 'KIND:group', 'MEMBER:urn:uuid:ida', `MEMBER:urn:uuid:${uid.toLowerCase()}`),
  };
  for (const [name, card] of Object.entries(cards)) await radicale.send('PUT', `contacts/${name}.vcf`, card);
  const app = await connect();
  const names = async (query: string) => (await search(app, query)).map(({ fullName }) => fullName);

  expect(await read(app, 'ida')).toMatchObject({ birthday: '--03-21', groups: ['Board'] });
  expect((await read(app, 'per')).groups).toEqual(['Board', 'Golf', 'Suppliers']);
  expect(await search(app, 'suppliers')).toMatchObject([{ fullName: 'Per Lund', groups: { length: 3 } }]);
  expect(await names('board')).toEqual(['Ida Moen', 'Per Lund']);
  expect(await names('')).toEqual(['Ida Moen', 'Per Lund']);
  await radicale.send('PUT', 'contacts/suppliers.vcf', vcard(...suppliers, 'X-ADDRESSBOOKSERVER-MEMBER:urn:uuid:ida'));
  expect(await names('suppliers')).toEqual(['Ida Moen']);
});

for (const versions of [[], ['3.0'], ['3.0', '4.0']]) {
  test(`an upload of version 4.0 suits an address book that lists [${versions.join()}]`, async ({ dav, connect }) => {
    const takesIt = versions.includes('4.0');
    const types = versions.map((version) => `<v:address-data-type content-type="text/vcard" version="${version}"/>`);
    dav.isAddressBook = true;
    dav.answer = ({ method }, body) => {
      if (body.includes('supported-address-data'))
        return multistatus(['/cards/', `<v:supported-address-data>${types.join('')}</v:supported-address-data>`]);
      return method === 'PUT' && body.includes('VERSION:4.0') && !takesIt ? [403, {}] : undefined;
    };
    const card = vcard4('UID:ida', 'FN:Ida', 'BDAY:--0415', 'TEL;VALUE=uri;PREF=1:tel:+47-912');
    const older = vcard(
      'UID:ida',
      'FN:Ida',
      'BDAY;X-APPLE-OMIT-YEAR=1604:1604-04-15',
      'TEL;TYPE=pref:+47-912',
      'N:;;;;',
    );
    const app = await connect();
    for (const result of ['created', 'alreadyThere'])
      expect((await app.json<People>('Contacts_uploadVCard', { vcard: card })).items).toMatchObject([{ result }]);
    expect([...dav.files.values()]).toEqual([takesIt ? card : older]);
    expect(await read(app, 'ida')).toMatchObject({ birthday: '--04-15', phones: ['+47-912'] });
  });
}

for (const movesIt of [false, true]) {
  test(`a new contact's id holds when the server picks its UID${movesIt ? ' and its place' : ''}`, async ({
    salver,
    dav,
    connect,
  }) => {
    dav.isAddressBook = true;
    dav.answer = ({ method, url = '', headers }, body) => {
      if (method !== 'PUT' || headers['if-none-match'] !== '*') return undefined;
      const name = movesIt ? `own${dav.files.size}` : url.replace('/cards/', '');
      dav.files.set(name, body.replace(/UID:.*/, `UID:own${dav.files.size}`));
      return [201, { location: `/cards/${name}` }];
    };
    const app = await connect();
    const { contactId } = await app.json('Contacts_createContact', { fullName: 'Ann Lee' });
    expect(await app.json('Contacts_updateContact', { contactId, title: 'Buyer' })).toMatchObject({ uid: 'own0' });
    const upload = async () => (await app.json<People>('Contacts_uploadVCard', { vcard: vcard('FN:Bob') })).items;
    const [bob] = await upload();
    expect((await app.json('Contacts_getContact', { contactId: bob?.contactId })).fullName).toBe('Bob');
    expect(await upload()).toEqual([{ ...bob, result: 'alreadyThere' }]);
    await undoChain(salver);
    expect(dav.files.size).toBe(0);
  });
}

test('what is no address or number is refused, by name', async ({ dav, connect }) => {
  const app = await connect();
  const wrong = { emails: ['ann@gmail', 'ann at acme.test', 'n/a'], phones: ['call after 17', '12 Elm Street', 'n/a'] };
  for (const [field, values] of Object.entries(wrong))
    for (const value of values)
      expect(await app.error('Contacts_createContact', { fullName: 'Ann', [field]: [value] })).toMatchObject({
        code: 'invalid_arguments',
        message: expect.stringContaining(`"${value}" is not a`),
      });
  expect(dav.files.size).toBe(0);
});

test('a birthday is set with or without its year, and the change is undone', async ({ salver, radicale, connect }) => {
  await radicale.send('PUT', 'contacts/ida.vcf', vcard('UID:ida', 'FN:Ida', 'N:;Ida;;;', 'BDAY:1985-03-21'));
  const app = await connect();
  await app.json('Contacts_createContact', { fullName: 'Per', birthday: '1990-12-31' });
  const { contactId } = await read(app, 'ida');
  const { message } = await app.error('Contacts_updateContact', { contactId, birthday: '03/04/1985' });
  expect(message).toContain('is not a birthday');
  await app.json('Contacts_updateContact', { contactId, birthday: '--02-29' });
  expect([(await read(app, 'ida')).birthday, (await read(app, 'per')).birthday]).toEqual(['--02-29', '1990-12-31']);
  await undoChain(salver);
  expect(await radicale.send('GET', 'contacts/ida.vcf')).toContain('BDAY:1985-03-21');
});
