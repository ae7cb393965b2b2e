package io.stampede.objects.key;

import io.stampede.objects.model.ClassInfo;
import java.io.File;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.URI;
import java.net.URL;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.BitSet;
import java.util.Calendar;
import java.util.Currency;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TimeZone;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Writes the JDK's value types as key text. Reflection cannot read their fields, so each type has a format here, which
 * gives the same text on every JDK.
 */
final class JdkValues {

    private record Format<T>(Class<T> type, @Nullable String name, Function<T, Object> content) {

        String text(Object value) {
            return (name == null ? value.getClass().getSimpleName() : name) + "("
                    + Quotes.quote(content.apply(type.cast(value)).toString()) + ")";
        }
    }

    @SuppressWarnings("JavaUtilDate") // users' arguments
    private static final List<Format<?>> FORMATS = List.of(
            named(Character.class, Object::toString),
            // Double.toString changed its digits in JDK 19.
            named(Double.class, Double::toHexString),
            new Format<>(Float.class, "Double", number -> Double.toHexString(number.doubleValue())),
            named(BigDecimal.class, Object::toString),
            named(UUID.class, Object::toString),
            named(ZoneId.class, ZoneId::getId),
            new Format<>(TemporalAccessor.class, null, Object::toString),
            new Format<>(TemporalAmount.class, null, Object::toString),
            named(Timestamp.class, Timestamp::toInstant),
            named(Date.class, Date::getTime),
            named(
                    Calendar.class,
                    calendar -> calendar.getCalendarType() + " " + calendar.toInstant() + " "
                            + calendar.getTimeZone().getID()),
            named(TimeZone.class, TimeZone::getID),
            named(Locale.class, Object::toString),
            named(Currency.class, Currency::getCurrencyCode),
            named(Charset.class, Charset::name),
            named(URI.class, Object::toString),
            named(URL.class, URL::toExternalForm),
            named(InetAddress.class, InetAddress::getHostAddress),
            named(Path.class, path -> path.getFileSystem().provider().getScheme() + ":" + path),
            named(File.class, File::getPath),
            named(Pattern.class, pattern -> pattern.flags() + " " + pattern.pattern()),
            named(BitSet.class, Object::toString),
            named(OptionalInt.class, number -> number.isPresent() ? number.getAsInt() : ""),
            named(OptionalLong.class, number -> number.isPresent() ? number.getAsLong() : ""),
            named(OptionalDouble.class, number -> number.isPresent() ? Double.toHexString(number.getAsDouble()) : ""),
            named(Class.class, type -> type.getName()));

    private static final ClassValue<Optional<Format<?>>> FORMAT_OF = ClassInfo.perClass(type -> FORMATS.stream()
            .filter(format -> ClassInfo.isJdk(type) && format.type.isAssignableFrom(type))
            .findFirst());

    private JdkValues() {}

    private static <T> Format<T> named(Class<T> type, Function<T, Object> content) {
        return new Format<>(type, type.getSimpleName(), content);
    }

    static @Nullable String text(Object value) {
        return FORMAT_OF.get(value.getClass()).map(format -> format.text(value)).orElse(null);
    }
}
