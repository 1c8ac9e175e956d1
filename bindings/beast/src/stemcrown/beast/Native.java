package stemcrown.beast;

import java.io.File;
import java.net.URISyntaxException;

/** Stemcrown's C API. Bad input throws IllegalArgumentException. */
final class Native {
    static {
        try {
            File jar = new File(
                    Native.class.getProtectionDomain().getCodeSource().getLocation().toURI());
            String name = System.mapLibraryName("stemcrown_jni");
            System.load(new File(jar.getParentFile(), name).getAbsolutePath());
        } catch (URISyntaxException error) {
            throw new IllegalStateException("cannot find the folder of stemcrown.jar", error);
        }
    }

    private Native() {}

    /** Each calibration has a node, a density or "", and its min, max and parameters. */
    static native long create(
            int[] parents, int[] nodes, String[] densities, double[][] numbers, double origin);

    static native long withRates(long prior, double birth, double death, double sampling);

    static native void destroy(long prior);

    static native double logDensity(long prior, double[] ages, boolean joint);

    /** Returns the log Hastings ratio. For node -1 it draws every age, whatever they were. */
    static native double redraw(long prior, int node, double[] ages, double[] uniforms);

    /**
     * Log densities by number. Each clock has three: the priors of its mean rate and its variance,
     * and its own law of a relative rate. Those of the factors on the ages follow.
     */
    interface Terms {
        double logDensity(int index, double x);
    }

    /**
     * One proposal of the kernel, in place. Returns the log Hastings ratio.
     *
     * @param prior 0, or one that stands for the parents and the process
     * @param process birth, death and sampling, or nothing for uniform ages
     * @param uses for each term of the clocks, whether it is there
     * @param lengths clock by clock
     * @param parameters each clock's mean rate and variance
     */
    static native double propose(long prior, int[] parents, double[] process, int[] factorNodes,
            double[] spreads, int[] uses, Terms terms, double[] ages, double[] lengths,
            double[] parameters, int rounds, double reach, double uniform);
}
