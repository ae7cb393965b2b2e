package io.stampede.autoconfigure;

import io.stampede.actuate.OtherCache;
import io.stampede.adopt.CacheSurvey;
import io.stampede.policy.Setting;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.env.Environment;

/** Describes the caches that are not adopted for the endpoint, with the properties that would adopt each. */
record OtherCaches(CacheSurvey survey, StampedeProperties properties, Environment environment) {

    private static final String EXAMPLE_TTL = "1m";
    private static final Pattern CAFFEINE_TTL = Pattern.compile("expireAfterWrite\\s*=\\s*(\\w+)");

    List<OtherCache> list() {
        return survey.candidates().stream().map(this::describe).toList();
    }

    private OtherCache describe(CacheSurvey.Candidate cache) {
        Map<String, String> settings = new LinkedHashMap<>();
        List<String> names = new ArrayList<>(cache.companions());
        names.add(0, cache.name());
        for (String name : names) {
            // Spring Boot cannot read a key with an unpaired bracket, and any punctuation names the same cache.
            String written = name.replaceAll("[\\[\\]]", "_");
            settings.put(Setting.ADOPT.of(written), "true");
            missingTtl(name).ifPresent(ttl -> settings.put(Setting.TTL.of(written), ttl));
        }
        return OtherCache.of(cache.name(), cache.methods(), cache.obstacles(), cache.companions(), settings);
    }

    /** Spring Boot's expiry beats Stampede's default, so that the lines do not make values older than they were. */
    private Optional<String> missingTtl(String name) {
        boolean hasOwn = properties.caches().entrySet().stream()
                .anyMatch(each -> Setting.relaxed(each.getKey()).equals(Setting.relaxed(name))
                        && each.getValue().ttl() != null);
        if (hasOwn) {
            return Optional.empty();
        }
        return springBootsTtl()
                .or(() -> properties.defaults().ttl() == null ? Optional.of(EXAMPLE_TTL) : Optional.empty());
    }

    private Optional<String> springBootsTtl() {
        Matcher caffeine = CAFFEINE_TTL.matcher(text("spring.cache.caffeine.spec"));
        return Stream.of(text("spring.cache.redis.time-to-live"), caffeine.find() ? caffeine.group(1) : "")
                .flatMap(OtherCaches::duration)
                .filter(ttl -> ttl.toMillis() > 0)
                .min(Comparator.naturalOrder())
                .map(ttl -> ttl.toMillisPart() == 0 ? ttl.toSeconds() + "s" : ttl.toMillis() + "ms");
    }

    private String text(String property) {
        return Binder.get(environment).bind(property, String.class).orElseGet(() -> "");
    }

    /** Nothing has checked the properties of a provider that the application does not use. */
    private static Stream<Duration> duration(String text) {
        try {
            return Stream.of(DurationStyle.detectAndParse(text.strip()));
        } catch (IllegalArgumentException notADuration) {
            return Stream.empty();
        }
    }
}
