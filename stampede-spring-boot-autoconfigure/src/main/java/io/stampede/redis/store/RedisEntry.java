package io.stampede.redis.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.stampede.core.store.Entry;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Validity;
import io.stampede.objects.copy.CopyOnRead;
import io.stampede.redis.store.Validities.OnlyCopy;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An entry for the read that found it, and for no later one. It has a <em>version</em>, which changes with every value
 * that Redis stores for the key. A claim quotes it, and Redis refuses the claim if somebody has written since.
 */
final class RedisEntry extends Entry {

    /**
     * What a caller gets whose read has failed: the value that this process holds, or one that has expired. It tells the
     * claim not to ask Redis, which might send the caller back to read a value that never arrives in time.
     */
    static final class Unanswered extends Entry {

        final long failedAt;
        private final @Nullable Entry held;

        Unanswered(@Nullable Entry held, long now) {
            super(
                    held == null ? null : held.content(),
                    held == null ? new Lifetime(now, 0, 0, 0, 0) : held.lifetime(),
                    new Validities.Never(
                            held == null ? List.of() : held.validity().groupNames()));
            this.held = held;
            failedAt = now;
        }

        /** The same claim, as the store in this process must see it. */
        static Claim unwrap(Claim claim) {
            return claim.seen() instanceof Unanswered seen
                    ? new Claim(claim.ticket(), seen.held, claim.need(), claim.began(), claim.ready(), claim.replaces())
                    : claim;
        }
    }

    private final String version;
    private final @Nullable OnlyCopy inProcess;

    private final @Nullable Object untouched;
    private final int untouchedBytes;

    private RedisEntry(
            @Nullable Object content,
            Lifetime lifetime,
            Validity validity,
            String version,
            @Nullable OnlyCopy inProcess,
            @Nullable Object untouched,
            int untouchedBytes) {
        super(content, lifetime, validity);
        this.version = version;
        this.inProcess = inProcess;
        this.untouched = untouched;
        this.untouchedBytes = untouchedBytes;
    }

    /** The same entry, whose value can be decoded a second time from so many bytes. */
    RedisEntry decodedAgainBy(CopyOnRead decoder, int bytes) {
        return new RedisEntry(content(), lifetime(), validity(), version, inProcess, decoder, bytes);
    }

    @Override
    public @Nullable Object untouchedContent() {
        return untouched;
    }

    /** A decoded value takes several times the heap of its bytes. */
    @Override
    public long untouchedBytes() {
        return 4L * untouchedBytes;
    }

    /** @param inProcess of the value that this process held for the key at the time, whether or not it was valid */
    static RedisEntry found(
            @Nullable Object content,
            Lifetime lifetime,
            List<String> groups,
            String version,
            @Nullable OnlyCopy inProcess) {
        return new RedisEntry(content, lifetime, new Validities.Never(groups), version, inProcess, content, 0);
    }

    /**
     * Stands for values that this node cannot use, such as those of another release's classes. It has expired already,
     * so it is never served. It only tells the claim that the caller has seen them, or the claim would be refused.
     */
    static RedisEntry unusable(String version, long now, @Nullable OnlyCopy inProcess) {
        return found(null, new Lifetime(now, 0, 0, 0, 0), List.of(), version, inProcess);
    }

    /** The version as exactly the bytes that Redis sent, even if they are garbage, so that the claim matches them. */
    static byte[] versionOf(@Nullable Entry entry) {
        return (entry instanceof RedisEntry known ? known.version : "").getBytes(ISO_8859_1);
    }

    static @Nullable OnlyCopy inProcessSeenBy(@Nullable Entry entry) {
        return entry instanceof RedisEntry known ? known.inProcess : null;
    }
}
