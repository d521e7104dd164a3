//! A sentence embedding model of the BERT family: text in, a vector out. It does no I/O.
//!
//! Nothing here is generic, so that all of the arithmetic is compiled with this crate's optimisation, even in a build
//! that has none elsewhere.

mod tokens;
mod vector;

use std::sync::Arc;

use rten::{ModelOptions, RunOptions, ThreadPool, ValueView, op_registry};
use thread_priority::{ThreadPriority, set_current_thread_priority};

use self::tokens::Tokenizer;
pub use self::vector::Vector;

#[derive(Debug, thiserror::Error)]
#[error("the embedding model failed: {0}")]
pub struct Error(String);

fn failed(cause: impl std::fmt::Debug) -> Error {
    Error(format!("{cause:?}"))
}

#[derive(Clone, Copy)]
pub enum Urgency {
    /// Someone waits for the answer.
    Now,
    /// The work takes only the processor time that nothing else wants.
    Background,
}

/// Each urgency has one thread, so a question never queues behind background work.
pub struct Model {
    network: rten::Model,
    tokenizer: Tokenizer,
    now: Arc<ThreadPool>,
    background: Arc<ThreadPool>,
}

impl Model {
    /// `onnx` is the network, and `vocabulary` has one WordPiece token on each line.
    pub fn load(onnx: Vec<u8>, vocabulary: &str) -> Result<Self, Error> {
        // The linker drops the operators that are not named.
        #[rustfmt::skip]
        let operators = op_registry!(
            Add, Cast, Concat, DequantizeLinear, Div, DynamicQuantizeLinear, Erf, Gather, MatMul, MatMulInteger, Mul,
            Pow, ReduceMean, Reshape, Shape, Slice, Softmax, Sqrt, Sub, Transpose, Unsqueeze
        );
        let network = ModelOptions::with_ops(operators).load(onnx).map_err(failed)?;
        let [now, background] = [(); 2].map(|()| Arc::new(ThreadPool::with_num_threads(1)));
        // Where the system refuses, the work still takes no more than one thread.
        let _ = background.run(|| set_current_thread_priority(ThreadPriority::Min));
        Ok(Self { network, tokenizer: Tokenizer::new(vocabulary)?, now, background })
    }

    /// Only the first 256 tokens count, which are about 1,000 characters of English. This function blocks.
    pub fn embed(&self, text: &str, urgency: Urgency) -> Result<Vector, Error> {
        let tokens = self.tokenizer.encode(text)?;
        let (ones, zeros) = (vec![1; tokens.len()], vec![0; tokens.len()]);
        let mut inputs = Vec::new();
        for (name, values) in [("input_ids", &tokens), ("attention_mask", &ones), ("token_type_ids", &zeros)] {
            let values = ValueView::from_shape([1, values.len()], values.as_slice()).map_err(failed)?;
            inputs.push((self.network.node_id(name).map_err(failed)?, values.into()));
        }
        let pool = match urgency {
            Urgency::Now => &self.now,
            Urgency::Background => &self.background,
        };
        let options = RunOptions::default().with_thread_pool(Some(pool.clone()));
        let output = self.network.node_id("last_hidden_state").map_err(failed)?;
        let [states] = self.network.run_n(inputs, [output], Some(options)).map_err(failed)?;
        let (_, states) = states.into_shape_vec::<f32, 3>().map_err(failed)?;
        Ok(Vector::mean_of(&states))
    }
}

/// Call this after dropping a model. Once glibc has seen blocks as large as a model's, it keeps them for reuse, and the
/// process would stay as large as it was.
pub fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // SAFETY: This is the signature in glibc's malloc.h, and the function takes any argument on any thread.
        #[allow(unsafe_code)]
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
