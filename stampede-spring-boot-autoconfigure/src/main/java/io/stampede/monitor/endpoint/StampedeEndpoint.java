package io.stampede.monitor.endpoint;

import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.store.Count;
import io.stampede.monitor.stats.KeyOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.lang.Nullable;

/** Shows the caches of this node or of the fleet, and evicts from them. */
@WebEndpoint(id = StampedeEndpoint.ID, defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Spring Boot 3.5 takes a parameter as optional only with Spring's @Nullable
public class StampedeEndpoint {

    static final String ID = "stampede";

    private static final int DEFAULT_LIMIT = 20;
    private static final int LARGEST_LIMIT = 10_000;

    private final Inspector inspector;
    private final FleetInspector fleet;

    public StampedeEndpoint(Inspector inspector, FleetInspector fleet) {
        this.inspector = inspector;
        this.fleet = fleet;
    }

    @ReadOperation
    public WebEndpointResponse<Object> overview(SecurityContext user, @Nullable String scope) {
        try {
            return new WebEndpointResponse<>(
                    isFleet(scope)
                            ? OperationResponseBody.of(fleet.overview(user).fields())
                            : nodeOverview(user));
        } catch (RefusedRequestException refused) {
            return refused.response();
        }
    }

    /** Its only keys are the examples of changed values, so until there are some it needs no secret from Redis. */
    private Overview nodeOverview(SecurityContext user) {
        if (inspector.caches().all().stream().anyMatch(cache -> cache.counts().get(Count.REFRESH_CHANGED) > 0)) {
            inspector.shareSecret();
        }
        return inspector.overview(user);
    }

    @ReadOperation
    public WebEndpointResponse<Object> cache(
            SecurityContext user,
            @Selector String name,
            @Nullable String key,
            @Nullable String sort,
            @Nullable String limit,
            @Nullable String scope) {
        try {
            String wanted = key == null ? "" : key;
            KeyOrder order = sort == null || sort.isEmpty() ? KeyOrder.HITS : order(sort);
            if (isFleet(scope)) {
                int most = limit(limit, FleetInspector.LARGEST_LIMIT);
                return new WebEndpointResponse<>(OperationResponseBody.of(
                        fleet.cache(name, wanted, order, most, user).fields()));
            }
            inspector.shareSecret();
            return new WebEndpointResponse<>(
                    inspector.cache(find(name), wanted, order, limit(limit, LARGEST_LIMIT), user));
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
            if (tag != null && tag.isBlank()) {
                throw RefusedRequestException.badRequest("The tag is empty.");
            }
            List<CacheWrite> writes = new ArrayList<>();
            if (key != null && Fingerprints.isFingerprint(key.strip())) {
                inspector.shareSecret();
                inspector
                        .names()
                        .held(cache, key)
                        .ifPresentOrElse(
                                held -> writes.add(CacheWrite.evict(cache, null, held)),
                                () -> fleet.evict(cache, key.strip()));
            } else if (key != null) {
                writes.add(CacheWrite.evict(cache, null, inspector.names().exactly(cache, key)));
            }
            if (tag != null) {
                writes.addAll(CacheWrite.evictTags(null, List.of(tag)));
            }
            if (key == null && tag == null) {
                writes.add(CacheWrite.clear(cache, null));
            }
            inspector.caches().writes().apply(writes).join();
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

    private static boolean isFleet(@Nullable String scope) {
        if (scope != null && Stream.of("", "node", "fleet").noneMatch(scope::equalsIgnoreCase)) {
            throw RefusedRequestException.badRequest("scope must be node or fleet.");
        }
        return "fleet".equalsIgnoreCase(scope);
    }

    private static int limit(@Nullable String text, int largest) {
        if (text == null || text.isEmpty()) {
            return DEFAULT_LIMIT;
        }
        if (!text.matches("[0-9]{1,9}") || Integer.parseInt(text) > largest) {
            throw RefusedRequestException.badRequest("limit must be a whole number from 0 to " + largest + ".");
        }
        return Integer.parseInt(text);
    }
}
