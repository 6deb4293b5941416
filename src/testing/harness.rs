//! What a test changes in each `wf` process that belongs to it.

use std::any::Any;

use super::stand_in::TWO_WAY;
use super::tracer::Tracer;
use super::{Scratch, VirtualClock};
use crate::clock;
use crate::error::Result;
use crate::lua::harness::{self, Deadline, Harness, LineHook};
use crate::process::{Ending, Spec};

/// Does nothing outside a test.
pub fn install() {
    if let Some(scratch) = Scratch::current() {
        harness::install(scratch);
    }
    if let Some(clock) = VirtualClock::current() {
        clock::simulate(clock);
    }
}

impl Harness for Scratch {
    fn redirect(&self, spec: &mut Spec, label: &str, is_logged: bool) {
        spec.env.insert("WF_TEST_LABEL".to_owned(), Some(label.to_owned()));
        spec.env.insert(TWO_WAY.to_owned(), spec.is_two_way.then(String::new));
        self.lead_to_stand_in(spec, is_logged);
    }

    fn while_waiting(&self) -> Box<dyn Any> {
        Box::new(VirtualClock::current().map(VirtualClock::hold))
    }

    fn amend(&self, ending: &mut Ending, first_deadline: Option<Deadline>) -> Result<()> {
        // This is how a scripted agent says that it would have stayed silent until its time was up.
        let clock = VirtualClock::current().filter(|_| ending.signal == Some(libc::SIGALRM));
        let Some((clock, (limit, name))) = clock.zip(first_deadline) else { return Ok(()) };
        ending.timed_out = true;
        ending.deadline = Some(name);
        ending.seconds = limit.as_secs_f64();
        clock.advance(ending.seconds)
    }

    fn line_hook(&self) -> Result<Option<LineHook>> {
        let Some(tracer) = Tracer::if_wanted(self)? else { return Ok(None) };
        Ok(Some(Box::new(move |scripts, chunk, line| tracer.note(scripts, chunk, line))))
    }
}
