//! Typed tools, and their adapters to [`Tool`].

use std::marker::PhantomData;
use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Applied, Call, Evidence, Output, Overlay, Plan, Settled, Tool, ToolSpec, Traits, schema};
use crate::{Error, Result};

/// A tool that changes no user data. `State` is what its server lends it.
pub trait Query<State>: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const TITLE: &str;
    const TRAITS: Traits = Traits::READ;

    fn run(self, state: &State, call: &Call) -> impl Future<Output = Result<Output>> + Send;
}

/// A tool that changes something, in two steps. See [`Tool`] for what each must do.
pub trait Action<State>: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const TITLE: &str;
    const TRAITS: Traits;
    /// The change is stored while its request waits, so later versions must still read it.
    type Change: Serialize + DeserializeOwned + Send;

    fn plan(self, state: &State, call: &Call) -> impl Future<Output = Result<Plan<Self::Change>>> + Send;

    fn apply(change: Self::Change, state: &State, call: &Call) -> impl Future<Output = Result<Applied>> + Send;

    /// Finds out whether the effect happened. A tool with a local effect looks for it; one with a remote effect answers
    /// [`Settled::Unknown`].
    fn settle(change: Self::Change, state: &State, call: &Call) -> impl Future<Output = Result<Settled>> + Send;

    fn foresee(_change: Self::Change, _: &Overlay, _: &State, _: &Call) -> impl Future<Output = Result<Output>> + Send {
        async { Ok(Output::default()) }
    }

    fn ended(_change: Self::Change, _: &State, _: &Call) -> impl Future<Output = Result<Option<String>>> + Send {
        async { Ok(None) }
    }

    fn look_into(_change: Self::Change, _: &State, _: &Call) -> impl Future<Output = Result<Option<Evidence>>> + Send {
        async { Ok(None) }
    }

    fn confirm(_change: Self::Change, _: &State, _: &Call) -> impl Future<Output = Result<Option<Applied>>> + Send {
        async { Ok(None) }
    }
}

/// A server's list of tools: `Toolbox::new(state).query::<GetOrder>().action::<CreateRefundTicket>().finish()`.
pub struct Toolbox<State> {
    state: Arc<State>,
    tools: Vec<Arc<dyn Tool>>,
}

impl<State: Send + Sync + 'static> Toolbox<State> {
    pub fn new(state: Arc<State>) -> Self {
        Self { state, tools: Vec::new() }
    }

    pub fn query<Q: Query<State>>(mut self) -> Self {
        let (spec, scalars) = spec::<Q>(Q::NAME, Q::TITLE, Q::TRAITS);
        self.tools.push(Arc::new(QueryTool::<State, Q> {
            spec,
            scalars,
            state: self.state.clone(),
            query: PhantomData,
        }));
        self
    }

    pub fn action<A: Action<State>>(mut self) -> Self {
        let (spec, scalars) = spec::<A>(A::NAME, A::TITLE, A::TRAITS);
        self.tools.push(Arc::new(ActionTool::<State, A> {
            spec,
            scalars,
            state: self.state.clone(),
            action: PhantomData,
        }));
        self
    }

    pub fn finish(self) -> Vec<Arc<dyn Tool>> {
        self.tools
    }
}

fn spec<Arguments: JsonSchema>(name: &str, title: &str, traits: Traits) -> (ToolSpec, Vec<String>) {
    let (description, input_schema, scalars) = schema::describe::<Arguments>();
    (ToolSpec { name: name.into(), title: title.into(), description, input_schema, traits }, scalars)
}

fn parse<Arguments: DeserializeOwned>(arguments: &Value) -> Result<Arguments> {
    Arguments::deserialize(arguments).map_err(|cause| Error::invalid(cause.to_string()))
}

struct QueryTool<State, Q> {
    spec: ToolSpec,
    scalars: Vec<String>,
    state: Arc<State>,
    query: PhantomData<fn() -> Q>,
}

#[async_trait]
impl<State: Send + Sync, Q: Query<State>> Tool for QueryTool<State, Q> {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn scalars(&self) -> &[String] {
        &self.scalars
    }

    async fn plan(&self, arguments: &Value, _: &Call) -> Result<Plan> {
        parse::<Q>(arguments)?;
        Ok(Plan::of_arguments(Q::TITLE, arguments))
    }

    async fn apply(&self, arguments: &Value, call: &Call) -> Result<Applied> {
        parse::<Q>(arguments)?.run(&self.state, call).await.map(Applied::from)
    }
}

struct ActionTool<State, A> {
    spec: ToolSpec,
    scalars: Vec<String>,
    state: Arc<State>,
    action: PhantomData<fn() -> A>,
}

#[async_trait]
impl<State: Send + Sync, A: Action<State>> Tool for ActionTool<State, A> {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn scalars(&self) -> &[String] {
        &self.scalars
    }

    async fn plan(&self, arguments: &Value, call: &Call) -> Result<Plan> {
        parse::<A>(arguments)?.plan(&self.state, call).await?.into_json()
    }

    async fn apply(&self, change: &Value, call: &Call) -> Result<Applied> {
        A::apply(serde_json::from_value(change.clone())?, &self.state, call).await
    }

    async fn settle(&self, change: &Value, call: &Call) -> Result<Settled> {
        A::settle(serde_json::from_value(change.clone())?, &self.state, call).await
    }

    async fn foresee(&self, change: &Value, after: &Overlay, call: &Call) -> Result<Output> {
        A::foresee(serde_json::from_value(change.clone())?, after, &self.state, call).await
    }

    async fn ended(&self, change: &Value, call: &Call) -> Result<Option<String>> {
        A::ended(serde_json::from_value(change.clone())?, &self.state, call).await
    }

    async fn look_into(&self, change: &Value, call: &Call) -> Result<Option<Evidence>> {
        A::look_into(serde_json::from_value(change.clone())?, &self.state, call).await
    }

    async fn confirm(&self, change: &Value, call: &Call) -> Result<Option<Applied>> {
        A::confirm(serde_json::from_value(change.clone())?, &self.state, call).await
    }
}
