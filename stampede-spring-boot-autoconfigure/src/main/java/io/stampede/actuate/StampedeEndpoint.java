package io.stampede.actuate;

import io.stampede.actuate.stats.KeyOrder;
import io.stampede.actuate.stats.Ranking;
import io.stampede.engine.CacheWrite;
import io.stampede.engine.NamedCache;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.lang.Nullable;

/** Shows this node's caches, and evicts from them. */
@WebEndpoint(id = StampedeEndpoint.ID, defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Spring Boot 3.5 takes a parameter as optional only with Spring's @Nullable
public class StampedeEndpoint {

    static final String ID = "stampede";

    private static final int DEFAULT_LIMIT = 20;
    private static final int LARGEST_LIMIT = 10_000;

    private final Inspector inspector;

    public StampedeEndpoint(Inspector inspector) {
        this.inspector = inspector;
    }

    @ReadOperation
    public WebEndpointResponse<Object> overview() {
        return new WebEndpointResponse<>(inspector.overview());
    }

    @ReadOperation
    public WebEndpointResponse<Object> cache(
            SecurityContext user,
            @Selector String name,
            @Nullable String key,
            @Nullable String sort,
            @Nullable String limit) {
        try {
            NamedCache cache = find(name);
            Ranking ranking = new Ranking(
                    key == null || key.isEmpty()
                            ? any -> true
                            : inspector.names().matching(cache, key, inspector.showsKeysTo(user)),
                    sort == null || sort.isEmpty() ? KeyOrder.HITS : order(sort),
                    limit == null || limit.isEmpty() ? DEFAULT_LIMIT : limit(limit));
            return new WebEndpointResponse<>(inspector.cache(cache, ranking, user));
        } catch (RefusedRequestException refused) {
            return refused.response();
        }
    }

    /**
     * An empty parameter is refused here, so that a script's unset variable cannot empty the cache. The actuator merges
     * the path's variable with the query, so if it were called {@code name}, {@link DeleteGuard} could not see {@code
     * ?name=ann}.
     */
    @DeleteOperation
    public WebEndpointResponse<Object> evict(
            @Selector String cacheToEvict, @Nullable String key, @Nullable String tag) {
        try {
            NamedCache cache = find(cacheToEvict);
            List<CacheWrite> writes = new ArrayList<>();
            if (key != null) {
                writes.add(CacheWrite.evict(cache, null, inspector.names().exactly(cache, key)));
            }
            if (tag != null) {
                if (tag.isBlank()) {
                    throw RefusedRequestException.badRequest("The tag is empty.");
                }
                writes.addAll(CacheWrite.evictTags(null, List.of(tag)));
            }
            inspector
                    .caches()
                    .apply(writes.isEmpty() ? List.of(CacheWrite.clear(cache, null)) : writes)
                    .join();
            return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NO_CONTENT);
        } catch (RefusedRequestException refused) {
            return refused.response();
        }
    }

    private NamedCache find(String name) {
        NamedCache cache = inspector.caches().find(name);
        if (cache == null) {
            throw RefusedRequestException.notFound("No cache has that name.");
        }
        return cache;
    }

    private static KeyOrder order(String text) {
        return KeyOrder.named(text)
                .orElseThrow(() -> RefusedRequestException.badRequest("sort must be one of "
                        + Arrays.stream(KeyOrder.values()).map(KeyOrder::field).toList() + "."));
    }

    private static int limit(String text) {
        if (!text.matches("[0-9]{1,9}") || Integer.parseInt(text) > LARGEST_LIMIT) {
            throw RefusedRequestException.badRequest("limit must be a whole number from 0 to " + LARGEST_LIMIT + ".");
        }
        return Integer.parseInt(text);
    }
}
