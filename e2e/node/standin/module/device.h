// A kernel module that only registers a character device, which can be opened. Define NAME and MAJOR_NUMBER first.
#include <linux/fs.h>
#include <linux/module.h>

static const struct file_operations operations = {.owner = THIS_MODULE};
static int major;

static int __init load(void) {
  int result = register_chrdev(MAJOR_NUMBER, NAME, &operations);
  major = MAJOR_NUMBER ?: result;
  return min(result, 0);
}

static void __exit unload(void) { unregister_chrdev(major, NAME); }

module_init(load);
module_exit(unload);
MODULE_VERSION("580.95.05");
// The kernel's build wants a value here. This one is what it assumes of a module that names no licence.
MODULE_LICENSE("Proprietary");
