package io.stampede.model;

import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;

/**
 * Whether callers can share the instances of a class. Types are named as text, because most come from libraries or
 * modules that an application may not have. A name stands for its subtypes too.
 */
public enum Sharing {

    /** Nobody can change it, although it may have fields that remember a hash code or the like. */
    IMMUTABLE,

    /** It is a live thing, such as a connection or a client, and a copy would be broken or pointless. */
    RESOURCE,

    /** Reading it uses it up, so a second caller would get nothing. */
    SINGLE_USE,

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
            java.nio.channels.ReadableByteChannel java.sql.ResultSet org.springframework.core.io.InputStreamResource
            org.springframework.http.client.ClientHttpResponse
            org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter
            """);

    /** Resources that reach outside the object. Holding one is a sign of a {@linkplain Clients client}. */
    private static final Set<String> CONNECTED_TYPES = names("""
            java.lang.AutoCloseable java.lang.Thread java.lang.Process java.util.Timer java.util.concurrent.Executor
            java.net.http.HttpClient java.net.http.WebSocket javax.sql.CommonDataSource javax.net.SocketFactory
            javax.net.ssl.SSLContext org.springframework.context.Lifecycle
            org.springframework.beans.factory.DisposableBean
            """);

    /** Resources that plain data may hold too. */
    private static final Set<String> OTHER_RESOURCE_TYPES = names("""
            java.lang.ClassLoader java.lang.ThreadGroup java.lang.ThreadLocal java.lang.ref.Reference
            java.lang.ref.ReferenceQueue java.util.concurrent.locks.Lock java.util.concurrent.locks.ReadWriteLock
            java.util.concurrent.locks.StampedLock java.util.concurrent.locks.Condition java.util.concurrent.Semaphore
            java.util.concurrent.locks.AbstractOwnableSynchronizer java.util.concurrent.CountDownLatch
            java.util.concurrent.CyclicBarrier java.util.concurrent.Phaser java.util.concurrent.Future
            java.util.concurrent.Flow$Publisher org.reactivestreams.Publisher java.time.Clock java.util.Random
            java.security.Provider java.security.KeyStore java.lang.System$Logger java.util.logging.Logger
            org.slf4j.Logger org.apache.commons.logging.Log org.apache.logging.log4j.Logger
            org.jboss.logging.BasicLogger io.micrometer.core.instrument.Meter
            org.springframework.beans.factory.BeanFactory org.springframework.beans.factory.ObjectFactory
            org.springframework.core.env.PropertyResolver
            """);

    /** These streams are written to for as long as the process lives, as {@code System.out} is. */
    private static final Set<String> CONSOLE_TYPES = names("java.io.PrintStream");

    private static final ClassValue<Sharing> OF_CLASS = new ClassValue<>() {
        @Override
        protected Sharing computeValue(Class<?> type) {
            if (type.isArray()) {
                return DATA;
            }
            if (type.isPrimitive() || isAny(type, IMMUTABLE_TYPES) || isInImmutablePackage(type)) {
                return IMMUTABLE;
            }
            if (isSingleUse(type) || isOpenResponse(type, 2)) {
                return SINGLE_USE;
            }
            return isResource(type) || Clients.isClient(type) ? RESOURCE : DATA;
        }
    };

    public static Sharing of(Class<?> type) {
        return OF_CLASS.get(type);
    }

    /** Whether every instance is immutable and is known to be no library's stand-in, so that none needs a look. */
    public static boolean isPlainValue(Class<?> type) {
        return of(type) == IMMUTABLE
                && (Enum.class.isAssignableFrom(type) || (!type.isInterface() && Types.isClosed(type)));
    }

    static boolean isResource(Class<?> type) {
        return isConnected(type) || isAny(type, OTHER_RESOURCE_TYPES);
    }

    static boolean isConnected(Class<?> type) {
        return isAny(type, CONNECTED_TYPES) && !isSingleUse(type);
    }

    private static boolean isSingleUse(Class<?> type) {
        return isAny(type, SINGLE_USE_TYPES) && !isAny(type, CONSOLE_TYPES);
    }

    /** Whether a library's object must be closed and hands out a stream, as a download does, or hands out one that does. */
    private static boolean isOpenResponse(Class<?> type, int depth) {
        try {
            return depth > 0
                    && AutoCloseable.class.isAssignableFrom(type)
                    && !Types.isClosed(type)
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

    private static boolean isAny(Class<?> type, Set<String> names) {
        return Types.hierarchy(type).stream().map(Class::getName).anyMatch(names::contains);
    }

    private static Set<String> names(String text) {
        return Set.of(text.strip().split("\\s+"));
    }
}
