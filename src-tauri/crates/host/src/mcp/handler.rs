//! Every MCP method, answered through the gate.

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult, CompletionInfo, CustomRequest,
    CustomResult, GetPromptRequestParams, GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Reference, ServerCapabilities, ServerConfig,
    SubscriptionFilter, Tool,
};
use rmcp::service::{NotificationContext, RequestContext, RoleServer, SubscriptionContext};
use rmcp::{ErrorData, ServerHandler};
use salver_core::caller::Access;
use salver_core::gate::{Answer, Gate, Origin, STATUS_TOOL};
use salver_core::journal::ChainHint;
use salver_core::server::Completing;
use salver_core::tool::Output;
use salver_core::{Code, Result};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::changes::Offer;
use super::{progress, shapes, unreadable};

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;
type Page = Option<PaginatedRequestParams>;

/// What a transport knows about the caller of a request. A socket has one; over HTTP each request brings its own.
#[derive(Clone, Default)]
pub struct CallerConnection {
    /// Groups the calls that name no conversation.
    pub name: String,
    /// This is cancelled when nobody is left to read the answer.
    pub gone: CancellationToken,
    /// This is cancelled when the caller still reads answers but will not wait for the owner.
    pub leaving: CancellationToken,
}

/// One caller's view of the gate, for a connection, a session or a single stateless request.
pub struct Handler {
    gate: Gate,
    access: Access,
    line: CallerConnection,
    /// The lists that the caller is assumed to have. It is notified when the real ones differ from these.
    known: Mutex<Offer>,
    /// Set when the caller's lists came from an earlier host.
    resumed: bool,
    /// Cancelling this stops the notifications of changes.
    ended: CancellationToken,
}

impl Handler {
    pub fn new(gate: &Gate, access: Access, line: CallerConnection, ended: &CancellationToken) -> Self {
        let known = Mutex::new(Offer::to(gate, &access));
        Self { gate: gate.clone(), access, line, known, resumed: false, ended: ended.child_token() }
    }

    /// The caller got its lists from an earlier host, so they may be out of date, and it is told to fetch them again.
    pub fn resume(&mut self) {
        (*self.known.get_mut(), self.resumed) = (Offer::default(), true);
    }

    /// Makes a call with the request's chain, progress and cancellation.
    async fn through_gate<Call>(&self, context: &Context, call: impl FnOnce(Origin) -> Call) -> Result<Output>
    where
        Call: Future<Output = Answer>,
    {
        let request = context.extensions.get::<axum::http::request::Parts>();
        let line = request.and_then(|request| request.extensions.get::<CallerConnection>()).unwrap_or(&self.line);
        let chain = shapes::conversation(&context.meta).unwrap_or_else(|| ChainHint::Connection(line.name.clone()));
        let cancel = line.gone.child_token();
        let origin =
            Origin { cancel: cancel.clone(), leaving: line.leaving.clone(), ..Origin::new(self.access.clone(), chain) };
        let mut answer = std::pin::pin!(progress::reported(context, |progress| call(Origin { progress, ..origin })));
        // rmcp does not stop a cancelled handler: it only trips this token.
        tokio::select! {
            answer = &mut answer => return answer.result,
            () = context.ct.cancelled() => cancel.cancel(),
        }
        answer.await.result
    }

    /// Approvals come first, because some clients cut long instructions short.
    fn instructions(&self) -> String {
        let mut parts = vec!["Salver runs these tools on the user's computer, and records every call.".to_owned()];
        if self.gate.tools(&self.access).iter().any(|tool| tool.spec().name == STATUS_TOOL) {
            parts.push(format!(
                "Some calls wait for the owner to approve them in Salver. After the error pending_approval nothing \
                 has happened yet: tell the user, do not repeat the call, and learn the outcome from {STATUS_TOOL}."
            ));
        }
        let servers = self.gate.servers(&self.access);
        let abouts = servers.iter().map(|listed| &listed.about).filter(|about| !about.instructions.is_empty());
        parts.extend(abouts.map(|about| format!("{}: {}", about.title, about.instructions)));
        parts.join("\n\n")
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        self.ended.cancel();
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_completions()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .enable_tools()
            .enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("salver", env!("CARGO_PKG_VERSION")).with_title("Salver"))
            .with_instructions(self.instructions())
    }

    async fn list_tools(&self, _: Page, _: Context) -> Reply<ListToolsResult> {
        self.gate.await_new_servers(&self.access).await;
        let tools = self.gate.tools(&self.access);
        Ok(ListToolsResult::with_all_items(tools.iter().map(|tool| shapes::tool(tool.spec())).collect()))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.gate.tools(&self.access).iter().find(|tool| tool.spec().name == name).map(|tool| shapes::tool(tool.spec()))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Reply<CallToolResponse> {
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let result = self.through_gate(&context, |origin| self.gate.call(origin, &request.name, arguments)).await;
        Ok(shapes::tool_result(result).into())
    }

    async fn list_resources(&self, _: Page, _: Context) -> Reply<ListResourcesResult> {
        self.gate.await_new_servers(&self.access).await;
        let resources = self.gate.resources(&self.access).await;
        Ok(ListResourcesResult::with_all_items(resources.into_iter().map(shapes::resource).collect()))
    }

    async fn list_resource_templates(&self, _: Page, _: Context) -> Reply<ListResourceTemplatesResult> {
        self.gate.await_new_servers(&self.access).await;
        let templates = self.gate.resource_templates(&self.access);
        Ok(ListResourceTemplatesResult::with_all_items(templates.into_iter().map(shapes::template).collect()))
    }

    async fn read_resource(&self, request: ReadResourceRequestParams, context: Context) -> Reply<ReadResourceResponse> {
        let uri = request.uri;
        let read = self.through_gate(&context, |origin| self.gate.read_resource(origin, &uri)).await;
        let output = read.map_err(|error| match error.code {
            Code::NotFound => ErrorData::resource_not_found(error.message, Some(json!({"uri": uri}))),
            _ => shapes::failure(error),
        })?;
        Ok(ReadResourceResult::new(output.content.into_iter().map(|part| shapes::contents(part, &uri)).collect())
            .into())
    }

    async fn list_prompts(&self, _: Page, _: Context) -> Reply<ListPromptsResult> {
        self.gate.await_new_servers(&self.access).await;
        Ok(ListPromptsResult::with_all_items(self.gate.prompts(&self.access).into_iter().map(shapes::prompt).collect()))
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, context: Context) -> Reply<GetPromptResponse> {
        let as_text = |(name, value)| match value {
            Value::Null => None,
            Value::String(text) => Some((name, text)),
            other => Some((name, other.to_string())),
        };
        let arguments = request.arguments.into_iter().flatten().filter_map(as_text).collect();
        let got = self.through_gate(&context, |origin| self.gate.get_prompt(origin, &request.name, arguments)).await;
        let parts = got.map_err(shapes::failure)?.content.into_iter();
        Ok(GetPromptResult::new(parts.map(shapes::message).collect()).into())
    }

    async fn complete(&self, request: CompleteRequestParams, _: Context) -> Reply<CompleteResult> {
        let of = match request.r#ref {
            Reference::Prompt(prompt) => Completing::Prompt { name: prompt.name },
            Reference::Resource(template) => Completing::Template { uri: template.uri },
            _ => return Ok(CompleteResult::default()),
        };
        let (argument, typed) = (&request.argument.name, &request.argument.value);
        let mut values = self.gate.complete(&self.access, &of, argument, typed).await.map_err(shapes::failure)?;
        let has_more = values.len() > CompletionInfo::MAX_VALUES;
        values.truncate(CompletionInfo::MAX_VALUES);
        let completion = CompletionInfo::with_pagination(values, None, has_more);
        completion.map(CompleteResult::new).map_err(|cause| ErrorData::internal_error(cause, None))
    }

    async fn on_custom_request(&self, request: CustomRequest, _: Context) -> Reply<CustomResult> {
        Err(unreadable::refusal(request))
    }

    /// Before 2026-07-28, a session is told of changes without asking.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (gate, access, known) = (self.gate.clone(), self.access.clone(), self.known.lock().clone());
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(async move {
            known.follow(&gate, &access, |change| context.peer.send_notification(change)).await;
        }));
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        // The lists are recorded here, before the subscription is acknowledged. `listen` runs only afterwards, and
        // would miss a change in between.
        if !self.resumed {
            *self.known.lock() = Offer::to(&self.gate, &self.access);
        }
        Some(SubscriptionFilter::builder().tools_list_changed().prompts_list_changed().resources_list_changed().build())
    }

    async fn listen(&self, context: SubscriptionContext) -> Reply<()> {
        let known = self.known.lock().clone();
        tokio::select! {
            () = context.cancelled() => {}
            () = self.ended.cancelled() => {}
            // The sink turns away the kinds that were not asked for.
            () = known.follow(&self.gate, &self.access, |change| context.sink().send(change)) => {}
        }
        Ok(())
    }
}
