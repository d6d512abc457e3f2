import com.sun.jna.Library;
import com.sun.jna.Native;
import java.nio.file.Files;
import java.nio.file.Paths;

public class Cards {
    public interface Runtime extends Library {
        int cudaGetDeviceCount(int[] count);

        String cudaGetErrorString(int status);
    }

    public static void main(String[] arguments) throws Exception {
        Runtime cudart = Native.load("cudart", Runtime.class);
        int[] count = {0};
        int status = cudart.cudaGetDeviceCount(count);
        // The runtime tells its version only where there is a driver. Its file's name always does.
        for (String line : Files.readAllLines(Paths.get("/proc/self/maps"))) {
            if (line.contains("/libcudart.so")) System.out.println("library " + line.substring(line.indexOf('/')));
        }
        System.out.println("count " + (status == 0 ? count[0] : 0));
        System.out.println("status " + cudart.cudaGetErrorString(status));
    }
}
