package io.stampede.spring.method;

import io.stampede.core.policy.SetupException;
import java.lang.reflect.Type;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.time.temporal.TemporalAccessor;
import java.util.Date;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code expires} attribute of an annotation. It works out from a value alone how long that value is valid. */
public final class ExpiresExpression {

    private static final List<Class<?>> TYPES =
            List.of(Duration.class, Instant.class, OffsetDateTime.class, ZonedDateTime.class, Date.class);

    private static final MethodArguments NO_CALL = new MethodArguments(null, new Object[0]);

    private final CacheExpression expression;

    private ExpiresExpression(CacheExpression expression) {
        this.expression = expression;
    }

    /** Returns null if the attribute is blank. */
    static @Nullable ExpiresExpression of(String source, ExpressionContext context) {
        CacheExpression expression = CacheExpression.of("expires", source, context.withResult());
        if (expression != null && expression.needsCall()) {
            throw expression
                    .text()
                    .refused(
                            "uses a parameter or #root",
                            "Use only #result and beans. It also applies to values that no call of the method loads.");
        }
        return expression == null ? null : new ExpiresExpression(expression);
    }

    /** Refuses an expression that can give no time for values of this type. */
    public void check(Type valueType) {
        Class<?> type = expression.typeFor(ReturnType.raw(valueType));
        if (TYPES.stream().noneMatch(each -> each.isAssignableFrom(type) || type.isAssignableFrom(each))) {
            throw refused(type);
        }
    }

    public String text() {
        return expression.text().value();
    }

    /** How long from now the value is valid, or null if it has no expiry of its own. */
    @SuppressWarnings("JavaUtilDate") // the value's type is the application's choice
    public @Nullable Duration timeToLive(Object value) {
        Object expiry = expression.evaluate(NO_CALL, value);
        if (expiry == null || expiry instanceof Duration) {
            return (Duration) expiry;
        }
        if (TYPES.stream().noneMatch(each -> each.isInstance(expiry))) {
            throw refused(expiry.getClass());
        }
        // A java.sql.Date throws from toInstant.
        Instant end = expiry instanceof Date date
                ? Instant.ofEpochMilli(date.getTime())
                : Instant.from((TemporalAccessor) expiry);
        return Duration.between(Instant.now(), end);
    }

    private SetupException refused(Class<?> type) {
        return expression
                .text()
                .refused(
                        "gives a " + type.getName(),
                        "Have it give a Duration, Instant, OffsetDateTime, ZonedDateTime or Date. A number needs a"
                                + " unit, as in T(java.time.Duration).ofSeconds(#result.expiresIn), and a local time"
                                + " needs a zone.");
    }
}
