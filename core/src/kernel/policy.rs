//! Which variants of a kernel are compiled, and which one runs a launch.
//!
//! The first variant assumes all that the first launch shows, so the usual kernel is compiled once. A launch that no
//! variant can run has to wait for the compiler, so each such variant assumes less than the one before, and after a
//! few nothing. What then stays the same over enough work earns a stronger variant, which is compiled in the
//! background, with the price doubling each time.

use std::time::Duration;

use trefoil_protocol::{ArgFact, ArgKind, KernelInfo, Specialization};

use super::facts::{self, group_extent, same_shape, strength};

/// How often launches may wait for a variant because their facts changed, and how often because their shape did.
const MISSES: u8 = 3;
const MAX_PROMOTIONS: usize = 6;
/// A value is steady once this many launches in a row have had it.
const STEADY_LAUNCHES: u64 = 4;
/// Up to this many work-items, the shape of the groups does not matter.
const TINY_GRID_ITEMS: usize = 64;
/// A variant of another shape serves as long as padding multiplies the work by no more than this.
const BEARABLE_PADDING: f64 = 4.0;

#[derive(Default)]
pub(super) struct Policy {
    /// What each variant assumes.
    variants: Vec<Specialization>,
    /// Of the last variant that a launch waited for.
    latest: Option<Specialization>,
    fact_misses: u8,
    shape_misses: u8,
    /// The stronger variants that were earned, whether or not they have arrived.
    promotions: Vec<Specialization>,
    streak: Streak,
}

/// What the latest launches had in common.
#[derive(Default)]
struct Streak {
    facts: Specialization,
    launches: u64,
    work: Duration,
}

impl Policy {
    /// The best variant that can run the launch, by the order in which they were added.
    pub fn find(&self, launch: &Specialization, size: [usize; 3]) -> Option<usize> {
        let usable = self.variants.iter().enumerate().filter(|(_, variant)| self.can_run(variant, launch, size));
        let suits_length = |variant: &Specialization| variant.long_launch == launch.long_launch;
        let best = usable.max_by_key(|(_, it)| (same_shape(it, launch), suits_length(it), strength(it)));
        best.map(|(index, _)| index)
    }

    fn can_run(&self, variant: &Specialization, launch: &Specialization, size: [usize; 3]) -> bool {
        let shape_fits = match (variant.reshape, group_extent(variant)) {
            (Some(reshape), Some(extent)) => {
                (0..3).all(|axis| reshape.padded[axis] || size[axis] % extent[axis] == 0)
                    && (same_shape(variant, launch) || self.bears_shape(variant, launch, size))
            }
            (_, Some(_)) => same_shape(variant, launch),
            (_, None) => launch.uniform || !variant.uniform,
        };
        shape_fits && facts::hold(variant, launch)
    }

    fn bears_shape(&self, variant: &Specialization, launch: &Specialization, size: [usize; 3]) -> bool {
        let covered = |facts| -> f64 {
            let extent = group_extent(facts).unwrap_or([1; 3]);
            (0..3).map(|axis| size[axis].div_ceil(extent[axis]) as f64 * extent[axis] as f64).product()
        };
        let tiny = size.into_iter().fold(1, usize::saturating_mul) <= TINY_GRID_ITEMS;
        let coarse = variant.reshape.is_some_and(|reshape| reshape.items > 1);
        (tiny && !coarse) || (self.shape_misses >= MISSES && covered(variant) <= BEARABLE_PADDING * covered(launch))
    }

    /// What to compile for a launch that no variant can run. `with_scalars`: the launch is long enough to bet that
    /// its scalars will stay.
    pub fn after_miss(&mut self, launch: &Specialization, info: &KernelInfo, with_scalars: bool) -> Specialization {
        let is_scalar = |index: usize| matches!(info.args[index].kind, ArgKind::Value { .. });
        let mut variant = launch.clone();
        let mut keep_scalars = with_scalars;
        if let Some(latest) = &self.latest {
            let facts_held = facts::hold(latest, launch);
            self.fact_misses = self.fact_misses.saturating_add(u8::from(!facts_held));
            self.shape_misses = self.shape_misses.saturating_add(u8::from(facts_held));
            keep_scalars = facts_held;
            facts::weaken(&mut variant, latest);
            if self.fact_misses >= MISSES {
                facts::weaken(&mut variant, &Specialization::default());
            } else {
                // Code for any image or sampler is much slower, so these get variants of their own for a while.
                for (index, arg) in info.args.iter().enumerate() {
                    if matches!(arg.kind, ArgKind::Image { .. } | ArgKind::Sampler) {
                        variant.args[index] = launch.args[index];
                    }
                }
            }
            self.loosen_shape(&mut variant);
        }
        for (index, fact) in variant.args.iter_mut().enumerate() {
            if !keep_scalars && is_scalar(index) {
                *fact = ArgFact::Unknown;
            }
        }
        self.latest = Some(variant.clone());
        variant
    }

    fn loosen_shape(&self, variant: &mut Specialization) {
        let extent = group_extent(variant).unwrap_or([1; 3]);
        match &mut variant.reshape {
            Some(reshape) if self.shape_misses > 0 => reshape.padded = extent.map(|items| items > 1),
            None if self.shape_misses >= MISSES => (variant.block, variant.uniform) = (None, false),
            _ => {}
        }
    }

    pub fn add(&mut self, variant: Specialization) {
        self.variants.push(variant);
    }

    /// Notes launches that ran on a variant, and returns a stronger one if they have earned it. `price` is the work
    /// that the first such variant must have been preceded by.
    pub fn note(
        &mut self,
        launch: &Specialization,
        used: usize,
        launches: u64,
        work: Duration,
        price: Duration,
    ) -> Option<Specialization> {
        let streak = &mut self.streak;
        if streak.launches > 0 && same_shape(&streak.facts, launch) && streak.facts.translates == launch.translates {
            facts::weaken(&mut streak.facts, launch);
            if let (Some(ours), Some(theirs)) = (&mut streak.facts.reshape, launch.reshape) {
                ours.padded = [0, 1, 2].map(|axis| ours.padded[axis] || theirs.padded[axis]);
            }
        } else {
            // Reusing the vector keeps a launch from allocating.
            let mut args = std::mem::take(&mut streak.facts.args);
            args.clone_from(&launch.args);
            *streak = Streak { facts: Specialization { args, ..*launch }, launches: 0, work: Duration::ZERO };
        }
        streak.launches += launches;
        streak.work = streak.work.saturating_add(work);
        if streak.launches < STEADY_LAUNCHES || streak.work < price * (1 << self.promotions.len()) {
            return None;
        }
        streak.launches = 0;
        let (steady, used) = (&streak.facts, &self.variants[used]);
        let is_better =
            strength(steady) > strength(used) || !same_shape(steady, used) || steady.long_launch != used.long_launch;
        let is_new = !self.variants.contains(steady) && !self.promotions.contains(steady);
        (is_better && is_new && self.promotions.len() < MAX_PROMOTIONS).then(|| {
            self.promotions.push(steady.clone());
            steady.clone()
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use trefoil_protocol::{ArgInfo, Reshape};

    use super::*;

    const PRICE: Duration = Duration::from_millis(50);
    const PLAIN: ArgFact = ArgFact::Buffer { align: 16, distinct: true, small: true };

    fn kernel() -> KernelInfo {
        let kinds = [ArgKind::Global, ArgKind::Value { size: 4, shapes_code: true }, ArgKind::Sampler];
        KernelInfo {
            name: String::new(),
            args: kinds.map(|kind| ArgInfo { kind, declaration: None }).to_vec(),
            attributes: String::new(),
            required_block: None,
            uniform_blocks: false,
            local_bytes: 0,
            private_bytes: 0,
            observes_group: true,
            uses_images: false,
            cost: None,
        }
    }

    fn launch(block: u32, scalar: u64) -> Specialization {
        Specialization {
            block: Some([block, 1, 1]),
            uniform: true,
            zero_offset: true,
            small_grid: true,
            long_launch: false,
            dimensions: Some(1),
            reshape: None,
            translates: false,
            args: vec![PLAIN, ArgFact::Value(scalar), ArgFact::Value(0)],
        }
    }

    /// Runs a launch, compiling promotions at once, and returns what its variant assumes.
    fn run(policy: &mut Policy, launch: &Specialization, size: usize, work: Duration) -> Specialization {
        if policy.find(launch, [size, 1, 1]).is_none() {
            let variant = policy.after_miss(launch, &kernel(), false);
            policy.add(variant);
        }
        let used = policy.find(launch, [size, 1, 1]).expect("a new variant runs the launch that it was made for");
        policy.note(launch, used, 1, work, PRICE).into_iter().for_each(|variant| policy.add(variant));
        policy.variants[used].clone()
    }

    #[test]
    fn changing_scalars_cost_one_variant_however_long_the_work() {
        let mut policy = Policy::default();
        for scalar in 0..1000 {
            run(&mut policy, &launch(64, scalar), 4096, PRICE);
        }
        assert_eq!(policy.variants.len(), 1);
    }

    #[test]
    fn a_steady_scalar_is_assumed_only_once_it_has_paid() {
        let mut policy = Policy::default();
        let assumed: Vec<_> = (0..12).map(|_| run(&mut policy, &launch(64, 7), 4096, PRICE / 10).args[1]).collect();
        assert_eq!(assumed[9..], [ArgFact::Unknown, ArgFact::Value(7), ArgFact::Value(7)]);
        assert_eq!(run(&mut policy, &launch(64, 8), 4096, PRICE).args[1], ArgFact::Unknown);
        assert_eq!(policy.variants.len(), 2);
    }

    #[test]
    fn a_launch_never_waits_for_a_variant_of_its_own_length() {
        let (mut policy, short) = (Policy::default(), launch(64, 0));
        run(&mut policy, &Specialization { long_launch: true, ..launch(64, 0) }, 1 << 20, Duration::ZERO);
        let used: Vec<_> = (0..5).map(|_| run(&mut policy, &short, 64, PRICE).long_launch).collect();
        assert_eq!((used[0], used[4]), (true, false));
    }

    #[test]
    fn a_variant_that_is_on_its_way_is_not_asked_for_again() {
        let (mut policy, steady) = (Policy::default(), launch(64, 7));
        run(&mut policy, &steady, 64, Duration::ZERO);
        assert_eq!((0..100).filter_map(|_| policy.note(&steady, 0, 1, PRICE, PRICE)).count(), 1);
    }

    fn any_launch(reshaped: bool) -> impl Strategy<Value = (Specialization, usize)> {
        let buffer = (0..5u16, any::<[bool; 3]>()).prop_map(|(shift, [null, distinct, small])| {
            if null { ArgFact::NullBuffer } else { ArgFact::Buffer { align: 1 << shift, distinct, small } }
        });
        (0..9u32, 1..5000usize, buffer, 0..3u64, 0..9u64, any::<[bool; 3]>()).prop_map(
            move |(shift, size, buffer, scalar, sampler, [zero_offset, small_grid, uniform])| {
                let mut facts = Specialization { zero_offset, small_grid, ..launch(1 << shift, scalar) };
                (facts.args[0], facts.args[2]) = (buffer, ArgFact::Value(sampler));
                if reshaped {
                    facts.reshape = Some(Reshape { items: 1, padded: [size % (1 << shift) != 0, false, false] });
                } else if !uniform {
                    (facts.block, facts.uniform) = (None, false);
                }
                (facts, size)
            },
        )
    }

    proptest! {
        #![proptest_config(crate::seeded(100))]

        #[test]
        fn variants_are_few_and_assume_only_what_is_true(
            launches in any::<bool>().prop_flat_map(|reshaped| prop::collection::vec(any_launch(reshaped), 300)),
        ) {
            let mut policy = Policy::default();
            for (launch, size) in launches {
                let variant = run(&mut policy, &launch, size, Duration::ZERO);
                prop_assert!(variant.zero_offset <= launch.zero_offset && variant.small_grid <= launch.small_grid);
                prop_assert!(variant.uniform <= launch.uniform);
                match (variant.reshape, variant.block) {
                    (Some(reshape), Some([x, ..])) => prop_assert!(reshape.padded[0] || size % x as usize == 0),
                    (_, block) => prop_assert!(block.is_none() || block == launch.block),
                }
                for (assumed, known) in variant.args.into_iter().zip(launch.args) {
                    use ArgFact::Buffer;
                    let follows = match (assumed, known) {
                        (Buffer { align, distinct, small }, Buffer { align: a, distinct: d, small: s }) =>
                            align <= a && distinct <= d && small <= s,
                        _ => assumed == ArgFact::Unknown || assumed == known,
                    };
                    prop_assert!(follows, "{:?} from {:?}", assumed, known);
                }
            }
            prop_assert!(policy.variants.len() <= 10, "{} variants", policy.variants.len());
        }
    }
}
