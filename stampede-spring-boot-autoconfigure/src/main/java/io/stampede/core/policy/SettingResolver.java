package io.stampede.core.policy;

import io.stampede.Mode;
import io.stampede.Refresh;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Works out one cache's settings from what the user wrote. It holds the {@linkplain SettingRule rules} of the settings
 * that depend on something else, as the default {@code max-delta} depends on {@code ttl}.
 *
 * @param owner the method or property that declares the cache
 * @param hasRedis whether the application has Redis
 */
record SettingResolver(String cache, String owner, Function<Setting, @Nullable SettingValue> texts, boolean hasRedis) {

    @Nullable
    Object resolve(Setting setting) {
        return setting.rule().apply(this, texts.apply(setting));
    }

    private Duration durationOf(Setting setting) {
        return (Duration) Objects.requireNonNull(resolve(setting));
    }

    Duration ttl(@Nullable SettingValue written) {
        if (written == null) {
            throw new SetupException(
                    owner + " has no ttl.",
                    "Set ttl on the annotation, or " + Setting.TTL.of(cache) + ", or stampede.defaults.ttl.");
        }
        return written.positiveDuration();
    }

    Jitter jitter(@Nullable SettingValue written) {
        return written == null ? Jitter.AUTO : Jitter.parse(written, durationOf(Setting.TTL));
    }

    Mode mode(@Nullable SettingValue written) {
        Mode mode = written == null ? Mode.AUTO : written.oneOf(Mode.class);
        if (written == null || mode == Mode.AUTO) {
            return hasRedis ? Mode.LEASE : Mode.LOCAL;
        }
        if (mode != Mode.LOCAL && !hasRedis) {
            throw written.refused(
                    "needs Redis, and the application has no RedisConnectionFactory",
                    "Add spring-boot-starter-data-redis, or use mode LOCAL or AUTO.");
        }
        return mode;
    }

    Refresh refresh(@Nullable SettingValue written) {
        Refresh refresh = written == null ? Refresh.AUTO : written.oneOf(Refresh.class);
        if (refresh != Refresh.AUTO) {
            return refresh;
        }
        return durationOf(Setting.STALE_WHILE_REVALIDATE).isZero() ? Refresh.CALLER : Refresh.BACKGROUND;
    }

    /** A copy of an adopted cache's value is safe only under conditions that Stampede cannot check. */
    Object nearCache(@Nullable SettingValue written) {
        boolean adopted = Boolean.TRUE.equals(resolve(Setting.ADOPT));
        return Objects.requireNonNull(SettingRule.flag(!adopted).apply(this, written));
    }

    Duration nullTtl(@Nullable SettingValue written) {
        Duration ttl = durationOf(Setting.TTL);
        Duration nullTtl = written == null ? ttl : written.duration();
        return nullTtl.compareTo(ttl) < 0 ? nullTtl : ttl;
    }

    Duration maxDelta(@Nullable SettingValue written) {
        return written == null ? durationOf(Setting.TTL).dividedBy(5) : written.positiveDuration();
    }

    /** A caller can stop waiting for a load only if another thread runs it, so this needs {@code BACKGROUND}. */
    @Nullable
    Duration softTimeout(@Nullable SettingValue written) {
        return written != null && resolve(Setting.REFRESH) == Refresh.BACKGROUND ? written.duration() : null;
    }
}
