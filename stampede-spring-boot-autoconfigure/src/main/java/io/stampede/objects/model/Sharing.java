package io.stampede.objects.model;

import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Pattern;

/**
 * Whether callers can share the instances of a class. This is the one list of the types that are live or can be read
 * only once, for values, keys, return types and kept arguments alike.
 *
 * <p>Types are named as text, because most come from libraries or modules that an application may not have. A name
 * stands for its subtypes too.
 */
public enum Sharing {

    /** Nobody can change it, although it may have fields that remember a hash code or the like. */
    IMMUTABLE,

    /** It is a live thing, such as a connection or a client, and a copy would be broken or pointless. */
    RESOURCE,

    /** Reading it uses it up, so a second caller would get nothing. */
    SINGLE_USE,

    /**
     * It hands out an object that its fields do not show, as a future does. Unless a {@link JdkContainer} can take it
     * apart, callers who shared it might share mutable data.
     */
    OPAQUE,

    /** It is data, whose fields decide whether it needs copying. */
    DATA;

    private static final Set<String> IMMUTABLE_PACKAGES = names("""
            java.math java.time java.time.chrono java.time.temporal java.time.zone java.lang.invoke java.lang.constant
            """);

    private static final Set<String> IMMUTABLE_TYPES = names("""
            java.lang.Enum java.lang.String java.lang.Boolean java.lang.Character java.lang.Byte java.lang.Short
            java.lang.Integer java.lang.Long java.lang.Float java.lang.Double java.lang.StackTraceElement
            java.lang.Module java.lang.Package java.lang.annotation.Annotation java.lang.reflect.Member
            java.lang.reflect.Parameter java.lang.Class java.util.UUID java.util.Locale java.util.Currency
            java.util.OptionalInt java.util.OptionalLong java.util.OptionalDouble java.util.ResourceBundle
            java.util.regex.Pattern java.util.logging.Level java.time.ZoneId java.time.format.DateTimeFormatter
            java.io.File java.nio.file.Path java.nio.file.attribute.FileTime java.nio.charset.Charset java.net.URI
            java.net.URL java.net.InetAddress java.net.SocketAddress java.security.Key java.security.KeyPair
            java.security.cert.Certificate java.security.cert.CRL java.security.cert.TrustAnchor
            javax.security.auth.x500.X500Principal javax.xml.namespace.QName javax.xml.validation.Schema
            javax.xml.transform.Templates java.beans.FeatureDescriptor jakarta.persistence.TupleElement
            org.springframework.core.ResolvableType com.google.protobuf.MessageLite com.google.protobuf.ByteString
            com.google.protobuf.Descriptors$GenericDescriptor
            """);

    private static final Set<String> SINGLE_USE_TYPES = names("""
            java.io.InputStream java.io.OutputStream java.io.Reader java.io.Writer java.util.Iterator
            java.util.Enumeration java.util.Spliterator java.util.stream.BaseStream java.nio.file.DirectoryStream
            java.nio.channels.Channel java.sql.ResultSet org.springframework.core.io.InputStreamResource
            org.springframework.http.client.ClientHttpResponse
            org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter
            """);

    private static final Set<String> OPAQUE_TYPES = names("java.util.concurrent.Future java.lang.ref.Reference");

    /** Resources that belong to the whole application. */
    private static final Set<String> APPLICATION_TYPES = names("""
            java.lang.AutoCloseable java.lang.Thread java.lang.Process java.util.Timer java.util.concurrent.Executor
            java.net.http.HttpClient java.net.http.WebSocket javax.sql.CommonDataSource javax.net.SocketFactory
            javax.net.ssl.SSLContext java.lang.ClassLoader java.lang.ThreadGroup java.lang.ThreadLocal
            java.security.Provider
            java.lang.System$Logger java.util.logging.Logger org.slf4j.Logger org.apache.commons.logging.Log
            org.apache.logging.log4j.Logger org.jboss.logging.BasicLogger io.micrometer.core.instrument.Meter
            io.micrometer.core.instrument.MeterRegistry io.micrometer.observation.ObservationRegistry
            com.fasterxml.jackson.core.TreeCodec com.fasterxml.jackson.databind.ObjectWriter com.google.gson.Gson
            tools.jackson.core.TreeCodec tools.jackson.databind.ObjectWriter okhttp3.Call$Factory
            org.springframework.context.Lifecycle org.springframework.context.MessageSource
            org.springframework.beans.factory.DisposableBean org.springframework.beans.factory.BeanFactory
            org.springframework.beans.factory.ObjectFactory org.springframework.core.env.PropertyResolver
            org.springframework.core.convert.ConversionService org.springframework.expression.ExpressionParser
            org.springframework.web.client.RestClient org.springframework.web.client.RestOperations
            org.springframework.web.reactive.function.client.WebClient org.springframework.jdbc.core.JdbcOperations
            org.springframework.jdbc.core.namedparam.NamedParameterJdbcOperations
            org.springframework.jdbc.core.simple.JdbcClient org.springframework.r2dbc.core.DatabaseClient
            org.springframework.data.redis.core.RedisOperations org.springframework.data.repository.Repository
            org.springframework.data.redis.core.ReactiveRedisOperations org.springframework.cache.CacheManager
            org.springframework.data.projection.ProjectionFactory org.springframework.transaction.TransactionManager
            org.springframework.transaction.support.TransactionOperations
            """);

    /** Resources that a value may have made for itself. */
    private static final Set<String> OTHER_RESOURCE_TYPES = names("""
            java.lang.ref.ReferenceQueue java.util.concurrent.locks.Lock java.util.concurrent.locks.ReadWriteLock
            java.util.concurrent.locks.StampedLock java.util.concurrent.locks.Condition java.util.concurrent.Semaphore
            java.util.concurrent.locks.AbstractOwnableSynchronizer java.util.concurrent.CountDownLatch
            java.util.concurrent.CyclicBarrier java.util.concurrent.Phaser java.util.concurrent.Flow$Publisher
            org.reactivestreams.Publisher java.time.Clock java.util.Random java.security.KeyStore
            org.springframework.cache.Cache com.google.common.cache.Cache com.github.benmanes.caffeine.cache.Cache
            com.github.benmanes.caffeine.cache.AsyncCache
            """);

    /** Resources that have no data by which two calls could be compared. Others may have some, as a named client has. */
    private static final Set<String> CONNECTION_TYPES = names("""
            java.lang.ClassLoader java.util.concurrent.Executor java.sql.Connection java.sql.Statement
            jakarta.persistence.EntityManager jakarta.servlet.ServletContext
            """);

    /** These end with the request, transaction or trace that they belong to. */
    private static final Pattern REQUEST_TYPES = Pattern.compile(String.join(
            "|",
            "jakarta\\.servlet\\.(ServletRequest|ServletResponse|http\\.HttpSession|http\\.Part)",
            "org\\.springframework\\.web\\..*\\.(RequestAttributes|ServerWebExchange|WebSession)",
            "org\\.springframework\\.web\\..*\\.(ServerRequest|MultipartFile)",
            "org\\.springframework\\.http\\.(HttpRequest|server\\.(reactive\\.)?ServerHttpResponse)",
            "org\\.springframework\\.transaction\\.reactive\\.TransactionContext(Holder)?",
            "io\\.micrometer\\.observation\\.Observation",
            "kotlin\\.coroutines\\.Continuation"));

    /** These stand for a result that arrives later, and are nothing else. */
    private static final Set<String> FUTURE_TYPES =
            names("java.util.concurrent.Future java.util.concurrent.CompletionStage org.reactivestreams.Publisher");

    /** These do so when a method returns them. Some have fields that are data, and can be a key. */
    private static final Pattern OTHER_DEFERRED_TYPES = Pattern.compile(String.join(
            "|",
            "java\\.util\\.concurrent\\.(Callable|Flow\\$Publisher)",
            "kotlinx\\.coroutines\\.(flow\\.Flow|Job)|io\\.reactivex\\..*|io\\.smallrye\\.mutiny\\..*",
            "org\\.springframework\\.web\\..*\\.(DeferredResult|WebAsyncTask|ResponseBodyEmitter)"));

    /** Only some sequences can be read twice. Inside a value, the fields of one tell which kind it is. */
    private static final Set<String> SEQUENCE_TYPES = names("kotlin.sequences.Sequence");

    /** These streams are written to for as long as the process lives, as {@code System.out} is. */
    private static final Set<String> CONSOLE_TYPES = names("java.io.PrintStream");

    private static final ClassValue<Sharing> OF_CLASS = ClassInfo.perClass(Sharing::find);

    private static final ClassValue<Boolean> PLAIN = ClassInfo.perClass(type -> of(type) == IMMUTABLE
            && (Enum.class.isAssignableFrom(type) || (!type.isInterface() && ClassInfo.isClosed(type))));
    private static final ClassValue<Boolean> OF_REQUEST =
            ClassInfo.perClass(type -> Supertypes.match(type, REQUEST_TYPES));

    private static final ClassValue<Boolean> READ_ONCE =
            ClassInfo.perClass(type -> isStream(type) || isDeferred(type) || Supertypes.match(type, SEQUENCE_TYPES));

    public static Sharing of(Class<?> type) {
        return OF_CLASS.get(type);
    }

    private static Sharing find(Class<?> type) {
        if (type.isArray()) {
            return DATA;
        }
        if (type.isPrimitive() || Supertypes.match(type, IMMUTABLE_TYPES) || isInImmutablePackage(type)) {
            return IMMUTABLE;
        }
        if (isStream(type) || isOpenResponse(type, 2)) {
            return SINGLE_USE;
        }
        // A subclass of a lock keeps what it guards, as each segment of a concurrent map does.
        if (Supertypes.match(type, OPAQUE_TYPES)
                || (ReentrantLock.class.isAssignableFrom(type) && !ClassInfo.isJdk(type))) {
            return OPAQUE;
        }
        return belongsToApplication(type) || Supertypes.match(type, OTHER_RESOURCE_TYPES) ? RESOURCE : DATA;
    }

    /** Whether every instance is immutable and is known to be no library's stand-in, so that none needs a look. */
    public static boolean isPlainValue(Class<?> type) {
        return type == String.class || PLAIN.get(type);
    }

    /** Whether the class is that of a client, a logger or another resource that outlives any value. */
    public static boolean belongsToApplication(Class<?> type) {
        return Supertypes.match(type, APPLICATION_TYPES);
    }

    /** Whether an object of this class belongs to one request, transaction or trace. */
    public static boolean belongsToRequest(Class<?> type) {
        return OF_REQUEST.get(type);
    }

    /** Whether a method that returns this type may not have finished its work when it returns. */
    public static boolean isDeferred(Class<?> type) {
        return Supertypes.match(type, FUTURE_TYPES) || Supertypes.match(type, OTHER_DEFERRED_TYPES);
    }

    /** Whether a method's whole result of this class is of use to one caller only, as a stream is. */
    public static boolean isReadOnce(Class<?> type) {
        return READ_ONCE.get(type);
    }

    /** Whether the class is that of a request, a stream, a connection or the like, which cannot be part of a key. */
    public static boolean hasNoContent(Class<?> type) {
        return !Enum.class.isAssignableFrom(type)
                && !type.isRecord()
                && (Supertypes.match(type, SINGLE_USE_TYPES)
                        || Supertypes.match(type, FUTURE_TYPES)
                        || Supertypes.match(type, CONNECTION_TYPES)
                        || belongsToRequest(type));
    }

    private static boolean isStream(Class<?> type) {
        return Supertypes.match(type, SINGLE_USE_TYPES) && !Supertypes.match(type, CONSOLE_TYPES);
    }

    /** Whether a library's object must be closed and hands out a stream, as a download does, or hands out one that does. */
    private static boolean isOpenResponse(Class<?> type, int depth) {
        try {
            return depth > 0
                    && AutoCloseable.class.isAssignableFrom(type)
                    && !ClassInfo.isClosed(type)
                    && Arrays.stream(type.getMethods())
                            .filter(method -> method.getParameterCount() == 0)
                            .map(Method::getReturnType)
                            .anyMatch(result ->
                                    InputStream.class.isAssignableFrom(result) || isOpenResponse(result, depth - 1));
        } catch (NoClassDefFoundError e) {
            return false; // a method names a class of a library that the application does not have
        }
    }

    private static boolean isInImmutablePackage(Class<?> type) {
        return IMMUTABLE_PACKAGES.contains(type.getPackageName())
                && !type.isInterface()
                && !Throwable.class.isAssignableFrom(type);
    }

    private static Set<String> names(String text) {
        return Set.of(text.strip().split("\\s+"));
    }
}
