// `npm run lint` type-checks this file, and fails if any of these calls compiles. Nothing runs it.
import { api } from '../../ui/src/api/endpoints.ts';

// @ts-expect-error There is no such endpoint.
void api.aprove('apr_1');
// @ts-expect-error The body's field is `reason`.
void api.deny('apr_1', { why: 'No' });
// @ts-expect-error The path's parameter is missing.
void api.deny({ reason: 'No' });
// @ts-expect-error There is no such shelf.
void api.listApprovals({ shelf: 'new' });
// @ts-expect-error No kind of connection has this form.
void api.saveAccount('contacts', { address: 'https://example.test' });
// @ts-expect-error There is no such kind of connection.
void api.listAccounts('contcts');
