package io.stampede.core.budget;

import io.stampede.core.policy.Limits;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The automatic limit that is in force, and the question that it was set to answer. Each decision starts a <em>trial</em>,
 * which compares some loads under {@code limit} with some under {@code previous}. The result gives the {@link #next} one.
 *
 * @param number rises by one with each decision. A fleet follows the decision with the highest.
 * @param confirmed is above 0 if the upstream is <em>congested</em>: a higher limit made its loads worse, and going back
 *     made them better. It rises with each further raise that fails.
 * @param rest how many more loads are measured before the limit is tried higher
 */
public record LimitDecision(long number, Step step, int limit, int previous, int confirmed, int rest) {

    /** The question that a trial answers. */
    public enum Step {
        /** The limit is unchanged. Have loads become worse all the same? */
        HOLD,
        /** Does a higher limit make loads worse? */
        RAISE,
        /** A raise seemed to. Are they better again without it, or was something else the cause? */
        UNDO,
        /** Does half the limit make them better still? */
        CUT
    }

    static final LimitDecision FIRST = new LimitDecision(0, Step.HOLD, 8, 8, 0, 0);

    private static final int LOWEST = 4;

    /** The rest after a failed raise grows by this many loads each time, up to four times as many. */
    private static final int REST = 16;

    /** Each load that a raise made fail adds this many loads to the rest, so that trials fail under 3% of all loads. */
    private static final int REST_PER_FAILURE = 40;

    /** An outage that merely coincides with a raise must not put the next one off for good. */
    private static final int LONGEST_REST = 3000;

    private static final Pattern TEXT =
            Pattern.compile("(\\d{1,15}) (HOLD|RAISE|UNDO|CUT) ([1-9]\\d{0,5}) ([1-9]\\d{0,5}) (\\d{1,9}) (\\d{1,9})");

    boolean isCongested() {
        return confirmed > 0;
    }

    /** Whether a wrong raise is now more likely than a wrong limit, so that trials should take more care than speed. */
    boolean isCautious() {
        return isCongested() || step == Step.UNDO;
    }

    /**
     * @param worse whether loads were worse under the higher of the two limits or, if both are the same, later on
     * @param loads how many loads the trial had
     * @param failures how many of them failed
     * @param wanted the limit that would suit the present demand, or 0 if this one does
     * @param queueing whether the limit holds any load back
     */
    LimitDecision next(boolean worse, int loads, int failures, int wanted, boolean queueing) {
        return switch (step) {
            case HOLD -> {
                // After every third failed raise the limit is tried lower, in case an earlier raise was kept by chance.
                if (confirmed % 4 == 3) {
                    yield cut(confirmed + 1, rest);
                }
                if (worse && isCongested()) {
                    yield cut(confirmed, rest);
                }
                yield rest > loads ? hold(limit, confirmed, rest - loads) : raise(confirmed, wanted, queueing);
            }
            case RAISE -> {
                if (!worse) {
                    // One trial can be wrong, so it takes two good raises in a row to end congestion.
                    yield raise(confirmed > 1 ? 1 : 0, wanted, queueing);
                }
                int pause = REST * Math.min(confirmed + 1, 4) + Math.min(LONGEST_REST, REST_PER_FAILURE * failures);
                yield isCongested() ? hold(previous, confirmed + 1, pause) : move(Step.UNDO, previous, 0, 0);
            }
            case UNDO -> worse ? hold(limit, 2, 0) : raise(0, wanted, queueing);
            case CUT -> worse ? cut(confirmed, rest) : hold(previous, confirmed, rest);
        };
    }

    private LimitDecision raise(int congestion, int wanted, boolean queueing) {
        if (wanted > 0 && !queueing && congestion == 0) {
            // This lets no waiting load in, so it is no trial: whatever happens next has another cause.
            return hold(Math.min(wanted, Limits.MAX_CONCURRENCY), 0, 0);
        }
        if (!queueing || wanted == 0) {
            // A node that has nothing to decide must not outnumber one that has.
            return step == Step.HOLD && rest == 0 ? this : hold(limit, congestion, 0);
        }
        return move(Step.RAISE, congestion > 0 ? 2 * limit : Math.max(2 * limit, wanted), congestion, 0);
    }

    private LimitDecision cut(int congestion, int pause) {
        return limit > LOWEST
                ? move(Step.CUT, Math.max(LOWEST, limit / 2), congestion, pause)
                : hold(limit, congestion, pause);
    }

    private LimitDecision hold(int loads, int congestion, int pause) {
        return new LimitDecision(number + 1, Step.HOLD, loads, loads, congestion, pause);
    }

    private LimitDecision move(Step why, int loads, int congestion, int pause) {
        return new LimitDecision(number + 1, why, Math.min(loads, Limits.MAX_CONCURRENCY), limit, congestion, pause);
    }

    /** The form that Redis holds, such as {@code 7 RAISE 16 8 2 0}. */
    public String format() {
        return number + " " + step + " " + limit + " " + previous + " " + confirmed + " " + rest;
    }

    /** Damaged text gives the first decision, which every other one outnumbers. */
    public static LimitDecision parse(String text) {
        Matcher words = TEXT.matcher(text);
        if (!words.matches()) {
            return FIRST;
        }
        return new LimitDecision(
                Long.parseLong(words.group(1)),
                Step.valueOf(words.group(2)),
                Integer.parseInt(words.group(3)),
                Integer.parseInt(words.group(4)),
                Integer.parseInt(words.group(5)),
                Integer.parseInt(words.group(6)));
    }
}
