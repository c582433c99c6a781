//! Tasks as bytes, with their large inputs apart, so that a book or a matrix crosses the network once.

use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::ops::Deref;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

use super::error::{Error, Result};
use super::wire::{decode, encode};

/// What each end of a connection keeps of the inputs that have crossed it.
const MOST_KEPT_BYTES: usize = 256 << 20;
const MOST_KEPT: usize = 256;

thread_local! {
    /// The attachments of the parcel that this thread is packing or unpacking. serde has no other way to pass them.
    static ATTACHMENTS: RefCell<Option<VecDeque<Attachment>>> = const { RefCell::new(None) };
}

/// A large value that many tasks share. In a [`Parcel`] it is an attachment, and anywhere else it is written as usual.
#[derive(Debug)]
pub struct Shared<T>(Arc<Inner<T>>);

#[derive(Debug)]
struct Inner<T> {
    value: T,
    attachment: OnceLock<Attachment>,
    derived: Memo,
}

/// Something that is worked out once, by the first thread that needs it.
#[derive(Debug, Default)]
struct Memo(Mutex<Option<Arc<dyn Any + Send + Sync>>>);

impl Memo {
    fn get_or_make<U: Any + Send + Sync, E>(
        &self,
        make: impl FnOnce() -> Result<U, E>,
    ) -> Result<Arc<U>, E> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let value = match known.clone().and_then(|known| known.downcast().ok()) {
            Some(value) => value,
            None => Arc::new(make()?),
        };
        *known = Some(value.clone());
        Ok(value)
    }
}

/// A task, and the [`Shared`] values in it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Parcel {
    body: Vec<u8>,
    attachments: Vec<Attachment>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Attachment {
    sha256: [u8; 32],
    /// Left out for a receiver that has them.
    bytes: Option<Arc<Encoded>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Encoded {
    bytes: Vec<u8>,
    /// Shared by all the tasks of a rank, for as long as its [`AttachmentCache`] keeps the bytes.
    #[serde(skip)]
    decoded: Memo,
}

impl Parcel {
    pub fn pack(task: &impl Serialize) -> Result<Self> {
        ATTACHMENTS.set(Some(VecDeque::new()));
        let (body, attachments) = (encode(task), ATTACHMENTS.take().unwrap_or_default());
        Ok(Self { body: body?, attachments: attachments.into() })
    }

    pub fn unpack<T: DeserializeOwned>(&self) -> Result<T> {
        ATTACHMENTS.set(Some(self.attachments.clone().into()));
        let task = decode(&self.body);
        ATTACHMENTS.set(None);
        task
    }
}

/// The attachments that have lately crossed one connection. Its two ends each have one, and see the same
/// parcels in the same order. So they forget the same attachments, with no message about it.
#[derive(Default)]
pub struct AttachmentCache {
    /// The most recently used is last.
    kept: VecDeque<([u8; 32], Arc<Encoded>)>,
}

impl AttachmentCache {
    /// Leaves out what the receiver has.
    pub fn before_sending(&mut self, parcel: &mut Parcel) {
        for attachment in &mut parcel.attachments {
            if self.touch(attachment).is_some() {
                attachment.bytes = None;
            }
        }
    }

    /// Puts back what the sender left out.
    pub fn after_receiving(&mut self, parcel: &mut Parcel) -> Result<()> {
        for attachment in &mut parcel.attachments {
            attachment.bytes = self.touch(attachment).or(attachment.bytes.take());
            if attachment.bytes.is_none() {
                return Err(Error::Failed("a task names an input that was never sent".into()));
            }
        }
        Ok(())
    }

    /// Returns the bytes if they were here already.
    fn touch(&mut self, attachment: &Attachment) -> Option<Arc<Encoded>> {
        let place = self.kept.iter().rposition(|(sha256, _)| *sha256 == attachment.sha256);
        let known = place.and_then(|place| self.kept.remove(place)).map(|(_, bytes)| bytes);
        let bytes = known.clone().or_else(|| attachment.bytes.clone());
        self.kept.extend(bytes.map(|bytes| (attachment.sha256, bytes)));
        while self.kept.len() > MOST_KEPT
            || self.kept.iter().map(|(_, kept)| kept.bytes.len()).sum::<usize>() > MOST_KEPT_BYTES
        {
            self.kept.pop_front();
        }
        known
    }
}

impl<T: Serialize> Shared<T> {
    fn attachment(&self) -> Result<Attachment> {
        let Inner { value, attachment, .. } = &*self.0;
        if let Some(known) = attachment.get() {
            return Ok(known.clone());
        }
        let bytes = encode(value)?;
        let sha256 = Sha256::digest(&bytes).into();
        let made =
            Attachment { sha256, bytes: Some(Encoded { bytes, decoded: Memo::default() }.into()) };
        Ok(attachment.get_or_init(|| made).clone())
    }
}

impl<T: Serialize> Serialize for Shared<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(mut attachments) = ATTACHMENTS.take() else {
            return self.0.value.serialize(serializer);
        };
        attachments.push_back(self.attachment().map_err(S::Error::custom)?);
        ATTACHMENTS.set(Some(attachments));
        serializer.serialize_unit()
    }
}

impl<'de, T: DeserializeOwned + Any + Send + Sync> Deserialize<'de> for Shared<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Some(mut attachments) = ATTACHMENTS.take() else {
            return T::deserialize(deserializer).map(Self::from);
        };
        let encoded = attachments.pop_front().and_then(|attachment| attachment.bytes);
        let encoded = encoded.ok_or_else(|| D::Error::custom("a task lacks one of its inputs"))?;
        let inner = encoded.decoded.get_or_make(|| decode(&encoded.bytes).map(Inner::<T>::new));
        ATTACHMENTS.set(Some(attachments));
        <()>::deserialize(deserializer)?;
        inner.map(Self).map_err(D::Error::custom)
    }
}

impl<T> Inner<T> {
    fn new(value: T) -> Self {
        Self { value, attachment: OnceLock::new(), derived: Memo::default() }
    }
}

impl<T> Shared<T> {
    /// Another form of the value, which all its holders share.
    pub fn derived<U: Any + Send + Sync>(&self, derive: impl FnOnce(&T) -> U) -> Arc<U> {
        let Ok(derived) = self.0.derived.get_or_make(|| Ok::<_, Infallible>(derive(self)));
        derived
    }
}

impl<T> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        Self(Arc::new(Inner::new(value)))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_input_is_sent_once_and_again_after_both_ends_have_forgotten_it() {
        let (mut sender, mut receiver) = <(AttachmentCache, AttachmentCache)>::default();
        let mut bytes_sent = |input: u64| {
            let task = (7_u8, Shared::from(vec![input; 1000]), "end".to_owned());
            let mut parcel = Parcel::pack(&task).unwrap();
            sender.before_sending(&mut parcel);
            let message = encode(&parcel).unwrap();
            let mut parcel: Parcel = decode(&message).unwrap();
            receiver.after_receiving(&mut parcel).unwrap();
            assert_eq!(parcel.unpack::<(u8, Shared<Vec<u64>>, String)>().unwrap(), task);
            message.len()
        };
        assert!(bytes_sent(0) > 1000 && bytes_sent(0) < 50);
        assert!((1..=MOST_KEPT as u64).all(|input| bytes_sent(input) > 1000));
        assert!(bytes_sent(1) < 50 && bytes_sent(0) > 1000);
    }

    #[test]
    fn the_tasks_of_a_rank_share_one_decoded_input_and_what_is_derived_from_it() {
        let (mut sender, mut receiver) = <(AttachmentCache, AttachmentCache)>::default();
        let mut received = |input: u8| {
            let mut parcel = Parcel::pack(&Shared::from(vec![input; 9])).unwrap();
            sender.before_sending(&mut parcel);
            let mut parcel: Parcel = decode(&encode(&parcel).unwrap()).unwrap();
            receiver.after_receiving(&mut parcel).unwrap();
            parcel.unpack::<Shared<Vec<u8>>>().unwrap()
        };
        assert_eq!(*received(1).derived(|input| input[0]), 1);
        assert_eq!(*received(2).derived(|input| input[0]), 2);
        assert_eq!(*received(1).derived::<u8>(|_| panic!("it is derived again")), 1);
    }

    #[test]
    fn outside_a_parcel_a_shared_value_is_written_as_itself() {
        assert_eq!(serde_json::to_string(&Shared::from([1, 2])).unwrap(), "[1,2]");
    }
}
