package io.stampede;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.core.importer.Location;
import com.tngtech.archunit.junit.AnalyzeClasses;
import com.tngtech.archunit.junit.ArchTest;
import com.tngtech.archunit.lang.ArchRule;
import com.tngtech.archunit.library.Architectures;
import org.jspecify.annotations.NullMarked;

/** The table of packages in docs/architecture.md. */
@AnalyzeClasses(
        packages = "io.stampede",
        importOptions = {ImportOption.DoNotIncludeTests.class, ArchitectureTest.LibraryOnly.class})
class ArchitectureTest {

    static final class LibraryOnly implements ImportOption {
        @Override
        public boolean includes(Location location) {
            return !location.contains("/io/stampede/testing/");
        }
    }

    @ArchTest
    static final ArchRule CALLS_FLOW_ONE_WAY = Architectures.layeredArchitecture()
            .consideringOnlyDependenciesInLayers()
            .ensureAllClassesAreContainedInArchitecture()
            .layer("api")
            .definedBy("io.stampede")
            .layer("policy")
            .definedBy("io.stampede.policy..")
            .layer("key")
            .definedBy("io.stampede.key..")
            .layer("engine")
            .definedBy("io.stampede.engine..")
            .layer("local")
            .definedBy("io.stampede.local..")
            .layer("redis")
            .definedBy("io.stampede.redis..")
            .layer("intercept")
            .definedBy("io.stampede.intercept..")
            .optionalLayer("actuate")
            .definedBy("io.stampede.actuate..")
            .layer("autoconfigure")
            .definedBy("io.stampede.autoconfigure..")
            .whereLayer("api")
            .mayNotAccessAnyLayer()
            .whereLayer("policy")
            .mayOnlyAccessLayers("api")
            .whereLayer("key")
            .mayOnlyAccessLayers("api")
            .whereLayer("engine")
            .mayOnlyAccessLayers("api", "policy", "key")
            .whereLayer("local")
            .mayOnlyAccessLayers("api", "policy", "key", "engine")
            .whereLayer("redis")
            .mayOnlyAccessLayers("api", "policy", "key", "engine", "local")
            .whereLayer("intercept")
            .mayOnlyAccessLayers("api", "policy", "key", "engine")
            .whereLayer("actuate")
            .mayOnlyAccessLayers("api", "policy", "key", "engine");

    @ArchTest
    static final ArchRule THE_ENGINE_KNOWS_NO_FRAMEWORK = classes()
            .that()
            .resideInAPackage("io.stampede.engine..")
            .should()
            .onlyDependOnClassesThat()
            .resideInAnyPackage("java..", "io.stampede..", "org.jspecify..", "org.apache.commons.logging..");

    @ArchTest
    static final ArchRule REDIS_STAYS_OPTIONAL = noClasses()
            .that()
            .resideOutsideOfPackages("io.stampede.redis..", "io.stampede.autoconfigure..")
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage("org.springframework.data.redis..", "io.lettuce..", "org.apache.fory..");

    @ArchTest
    static final ArchRule EVERY_PACKAGE_IS_NULL_MARKED = classes()
            .should()
            .beAssignableTo(DescribedPredicate.describe(
                    "a class in a @NullMarked package",
                    (JavaClass type) -> type.getPackageName().startsWith("io.stampede")
                            && type.getPackage().isAnnotatedWith(NullMarked.class)));
}
