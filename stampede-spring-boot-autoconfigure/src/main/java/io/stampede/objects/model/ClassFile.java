package io.stampede.objects.model;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.FieldVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.util.ClassUtils;
import org.springframework.util.ConcurrentReferenceHashMap;

/**
 * What a class file shows and reflection does not. Nothing else opens class files. Classes have their internal names, with
 * slashes.
 *
 * @param instanceFields null if the file cannot be read. Such a class has no methods or nested classes either.
 * @param methods by name and descriptor, such as {@code hashCode()I}
 * @param nested the classes that are declared inside this one, anonymous ones too
 * @param enclosingClass the class in which this class is declared, if it is a local or anonymous one
 * @param enclosingMethod likewise, the method
 */
public record ClassFile(
        String name,
        @Nullable String superclass,
        @Nullable String sourceFile,
        @Nullable List<String> instanceFields,
        Map<String, MethodCode> methods,
        List<String> nested,
        @Nullable String enclosingClass,
        @Nullable String enclosingMethod) {

    private static final Log log = LogFactory.getLog(ClassFile.class);

    private record Source(@Nullable ClassLoader loader, String name) {}

    /** Start-up asks for a file many times. The map's references are soft, so the JVM takes the memory back later. */
    private static final Map<Source, ClassFile> READ = new ConcurrentReferenceHashMap<>();

    public static ClassFile of(Class<?> type) {
        return of(type.getName().replace('.', '/'), type);
    }

    /** Reads a class without loading it. {@code neighbour} is any class that has the same class loader and module. */
    public static ClassFile of(String name, Class<?> neighbour) {
        return READ.computeIfAbsent(new Source(neighbour.getClassLoader(), name), unused -> read(name, neighbour));
    }

    private static ClassFile read(String name, Class<?> neighbour) {
        try (InputStream bytes = neighbour.getResourceAsStream("/" + name + ClassUtils.CLASS_FILE_SUFFIX)) {
            if (bytes != null) {
                return new Members(name).read(new ClassReader(bytes));
            }
        } catch (IOException | RuntimeException e) {
            // A newer compiler may write what ASM does not know.
            log.debug("The file of class " + name + " cannot be read: " + e);
        }
        // A native image has only the files that hints name.
        return new ClassFile(name, null, null, null, Map.of(), List.of(), null, null);
    }

    private static final class Members extends ClassVisitor {

        private final String name;
        private final List<String> fields = new ArrayList<>();
        private final Map<String, MethodCode> methods = new LinkedHashMap<>();
        private final List<String> nested = new ArrayList<>();
        private @Nullable String sourceFile;
        private @Nullable String enclosingClass;
        private @Nullable String enclosingMethod;

        Members(String name) {
            super(SpringAsmInfo.ASM_VERSION);
            this.name = name;
        }

        ClassFile read(ClassReader reader) {
            reader.accept(this, ClassReader.SKIP_FRAMES);
            return new ClassFile(
                    name, reader.getSuperName(), sourceFile, fields, methods, nested, enclosingClass, enclosingMethod);
        }

        @Override
        public void visitSource(@Nullable String source, @Nullable String debug) {
            sourceFile = source;
        }

        @Override
        public void visitOuterClass(String owner, @Nullable String method, @Nullable String descriptor) {
            enclosingClass = owner;
            enclosingMethod = method;
        }

        @Override
        public void visitInnerClass(String inner, @Nullable String outer, @Nullable String simpleName, int access) {
            if (inner.startsWith(name + "$")) {
                nested.add(inner);
            }
        }

        @Override
        public @Nullable FieldVisitor visitField(
                int access, String field, String descriptor, @Nullable String signature, @Nullable Object value) {
            if (!Modifier.isStatic(access)) {
                fields.add(field);
            }
            return null;
        }

        @Override
        public MethodVisitor visitMethod(
                int access, String method, String descriptor, @Nullable String signature, String @Nullable [] thrown) {
            return methods.computeIfAbsent(method + descriptor, unused -> new MethodCode(method, access));
        }
    }
}
